"""The calibration file: a person's size, and how each tracker is mounted."""

from pathlib import Path

import numpy as np

from rig_nodes.formats.documents import Entry, document_text, parse_document, read_document
from rig_nodes.model.errors import InputError
from rig_nodes.model.human import LENGTHS, ROLES, Calibration, Proportions
from rig_nodes.model.rotations import pose_from_transform, transform_from_pose

_KIND, _VERSION = "calibration", 1


def calibration_text(calibration: Calibration) -> str:
    size = calibration.proportions
    poses = {role: pose_from_transform(mount).round(6).tolist() for role, mount in calibration.mounts.items()}
    content = {
        "height": round(float(size.height), 6),
        "mass": round(float(size.mass), 6),
        "sex": size.sex,
        "lengths": {name: round(float(length), 6) for name, length in size.lengths.items()},
        "mounts": {role: {"position": pose[:3], "quaternion": pose[3:]} for role, pose in poses.items()},
    }
    return document_text(_KIND, _VERSION, content)


def parse_calibration(text: str, source: str) -> Calibration:
    return _calibration(parse_document(text, source, _KIND, _VERSION))


def read_calibration(path: str | Path) -> Calibration:
    return _calibration(read_document(path, _KIND, _VERSION))


def _calibration(root: Entry) -> Calibration:
    fields = root.mapping(["format", "version", "mass", "sex", "lengths", "mounts"], required=["height"])
    height = fields["height"].number(0.5, 2.8)
    mass = fields["mass"].number(5, 500) if "mass" in fields else Proportions.mass
    sex = fields["sex"].text(["male", "female"], "sex") if "sex" in fields else Proportions.sex
    given = fields["lengths"].mapping(LENGTHS) if "lengths" in fields else {}
    lengths = {name: entry.number() for name, entry in given.items()}
    try:
        size = Proportions(height, mass, sex, lengths)
    except InputError as error:
        raise fields["lengths"].error(str(error)) from None
    mounts = fields["mounts"].mapping(ROLES) if "mounts" in fields else {}
    return Calibration(size, {role: _mount(entry) for role, entry in mounts.items()})


def _mount(entry: Entry) -> np.ndarray:
    fields = entry.mapping([], required=["position", "quaternion"])
    position, quaternion = fields["position"].vector(3), fields["quaternion"].vector(4)
    if np.abs(position).max() > 1:
        raise fields["position"].error(f"{entry.name} is over a metre from its link; give metres")
    if np.abs(quaternion).max() > 2 or abs(np.linalg.norm(quaternion) - 1) > 0.05:
        raise fields["quaternion"].error("a quaternion is x, y, z, w with length 1, such as [0, 0, 0, 1]")
    return transform_from_pose([*position, *quaternion])
