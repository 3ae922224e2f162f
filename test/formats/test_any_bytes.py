"""Whatever is done to a file, its reader gives a result or an InputError."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from support.data import ROOT, shared_file

import rig_nodes as rig
from rig_nodes.formats.calibration import read_calibration
from rig_nodes.tracking.options import ReadOptions
from rig_nodes.tracking.performance import read_performance

ODD_WORDS = [
    b"",
    b"0",
    b"-1",
    b"nan",
    b"inf",
    b"1e999",
    b"1e-300",
    b"9" * 400,
    b"\0",
    b"\xff\xfe",
    b'"',
    b"{",
    b"}",
    b"[]",
    b"\n",
]


def head(relative, lines):
    return b"".join(shared_file(relative).read_bytes().splitlines(keepends=True)[:lines])


def aframe():
    recording = json.loads(shared_file("hands/aframe_vr/tracked-recording.json").read_text())
    return json.dumps({name: {"poses": entity["poses"][:2]} for name, entity in recording.items()}).encode()


def recording(path):
    performance = read_performance(path, ReadOptions(axes="unity" if path.suffix == ".csv" else None), [])
    assert not np.isinf(performance.trackers.poses).any()


def robot(path):
    skeleton = rig.load_urdf(path)
    assert not np.isnan(skeleton.neutral()).any()


SAMPLES = {
    "take.bvh": (lambda: head("mocap/pybvh/bvh_test2.bvh", 142), recording, 40),
    "trackers.csv": (lambda: head("hands/beat_saber/sample1_first40s.csv", 8), recording, 100),
    "right.csv": (lambda: head("hands/mediapipe/human_joint_right.csv", 3), recording, 40),
    "aframe.json": (aframe, recording, 60),
    "arm.urdf": (lambda: shared_file("robots/panda/panda.urdf").read_bytes(), robot, 100),
    "me.yaml": (lambda: (ROOT / "test/samples/calibration_v1.yaml").read_bytes(), read_calibration, 200),
}


def damaged(content, rng):
    parts = re.split(rb"([\w.+-]+)", content)
    at, other = rng.integers(len(parts), size=2)
    kind = rng.integers(5)
    if kind == 0:
        return b"".join(parts[:at])
    parts[at] = (ODD_WORDS[rng.integers(len(ODD_WORDS))], rng.bytes(3), parts[other])[max(kind - 2, 0)]
    return b"".join(parts)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_any_damage_gives_a_result_or_a_clear_error(tmp_path, name):
    sample, read, tries = SAMPLES[name]
    content, path, rng = sample(), tmp_path / name, np.random.default_rng(0)
    path.write_bytes(content)
    read(path)
    for _ in range(tries):
        path.write_bytes(damaged(content, rng))
        with suppress(rig.InputError):
            read(path)
