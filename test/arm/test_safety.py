"""Whatever comes in, no command breaks a limit."""

import math
from contextlib import suppress

import numpy as np
import pytest
from support.arms import PRESETS, Bench, preset_arm
from support.data import shared_file
from support.inspector import Inspector

from rig_nodes.control.gate import NOT_FINITE, PASSED, Gate
from rig_nodes.model.errors import InputError
from rig_nodes.tracking.options import ReadOptions
from rig_nodes.tracking.performance import read_performance

STEPS = 100_000
TROUBLES = ("jumps", "nan", "dropouts", "backward", "stalls", "states", "buttons", "none", "none", "none")


def moved(pose, velocity, spin, seconds=1.0):
    px, py, pz, x, y, z, w = pose.tolist()
    (vx, vy, vz), (a, b, c) = velocity, spin
    a, b, c = a * seconds / 2, b * seconds / 2, c * seconds / 2
    x, y, z, w = (
        x + a * w + b * z - c * y,
        y + b * w + c * x - a * z,
        z + c * w + a * y - b * x,
        w - a * x - b * y - c * z,
    )
    k = 1 / math.hypot(x, y, z, w)
    return np.array([px + vx * seconds, py + vy * seconds, pz + vz * seconds, k * x, k * y, k * z, k * w])


def torment(bench, rng, steps):
    """Sweep the hand far out of reach and through the base's axis, with one kind of trouble after another."""
    teleop, skew, seen = bench.teleop, 0.0, set()
    for step, (chance, pick, gap) in enumerate(rng.random((steps, 3)).tolist()):
        if step % 50 == 0:
            trouble = str(rng.choice(TROUBLES))
            bench.grip, bench.trigger = float(rng.random() > 0.1), rng.random()
        if step % 300 == 0:
            here = bench.arm.tool_pose(bench.state()[0])[:3, 3]
            singular = [-here * (1, 1, 0), here - (0, 0, 0.3), -here]  # the axis, full stretch, the base
            heading = singular[rng.integers(3)] if rng.random() < 0.5 else rng.normal(size=3)
            velocity = (heading / np.linalg.norm(heading) * rng.choice([0.1, 0.3, 1.0, 3.0])).tolist()
            spin = (rng.normal(size=3) * rng.choice([0.0, 0.5, 3.0])).tolist()
        seconds = 0.3 * gap if trouble == "stalls" and chance < 0.1 else 0.004 + 0.016 * gap
        bench.now += seconds
        bench.pose = moved(bench.pose, velocity, spin, seconds)
        pose, now = bench.pose.copy(), bench.now
        if trouble == "jumps" and chance < 0.05:
            pose = moved(pose, rng.normal(size=3) * 10 ** (4 * pick - 2), rng.normal(size=3))
            bench.pose = pose if gap < 0.5 else bench.pose
        elif trouble == "nan" and chance < 0.3:
            pose[int(7 * pick)] = rng.choice([np.nan, np.inf, -np.inf, 1e300])
            pose[3:] *= gap < 0.8
        elif trouble == "backward" and chance < 0.1:
            skew -= 10 ** (4 * pick - 3)
        with suppress(InputError):
            if trouble == "states" and chance < 0.02:
                teleop.joint_state(now, now + 5, bench.names, np.full(len(bench.names), np.nan))
            elif trouble != "states" or step % 50 > 20:
                bench.report()
        with suppress(InputError):
            teleop.controller(
                now, now + skew, bench.grip, np.nan if trouble == "nan" and chance > 0.9 else bench.trigger
            )
        with suppress(InputError):
            if trouble != "dropouts" or step % 50 > 25 * velocity[0] % 25:
                teleop.hand(now, now + skew, pose)
        with suppress(InputError):
            if trouble == "buttons" and chance < 0.02:
                teleop.stop() if pick < 0.5 else teleop.disable()
            elif teleop.mode in ("stopped", "disabled") and chance < 0.2:
                teleop.reset()
                teleop.enable(now)
        if teleop.reason.startswith("release the grip"):
            teleop.controller(now, now + skew + 1e-4, 0.0, 0.0)
        if bench.command() and teleop.mode != "following":
            assert bench.sent[-1][2].any(), "an arm at rest was commanded"
        seen.add(teleop.state)
    return seen


@pytest.mark.parametrize("preset", PRESETS)
def test_no_command_breaks_a_limit_in_a_hundred_thousand_hostile_steps(preset):
    arm, text = preset_arm(preset)
    bench = Bench(arm, scale=1.5).engage()
    with np.errstate(invalid="ignore"):
        seen = torment(bench, np.random.default_rng(PRESETS.index(preset)), STEPS)
    room = Inspector(arm, text).check(bench.sent)

    assert len(bench.sent) > STEPS / 2
    assert max(room[kind] for kind in ("workspace", "table", "self")) < 0.01, "a limit was never approached"
    assert max(room["speed"], room["acceleration"]) < 1e-3
    assert {"holding: the trackers are stale", "holding: the joint states are stale"} <= seen
    assert not any("following error" in state for state in seen)
    if gripper := arm.gripper:
        times, fingers = (np.array(column) for column in zip(*bench.fingers, strict=True))
        closure = (fingers[:, 0] - gripper.open) / (gripper.closed - gripper.open)
        assert -1e-12 <= closure.min() < closure.max() <= 1 + 1e-12
        present = 0.0
        for elapsed, old, new in zip(
            np.diff(times).tolist(), closure.tolist(), closure[1:].tolist(), strict=False
        ):
            present += (old - present) * min(elapsed / 0.04, 1)
            assert abs(new - present) <= 0.04 / gripper.seconds + 1e-9


@pytest.mark.parametrize("preset", PRESETS)
def test_the_gate_alone_holds_against_any_velocity(preset):
    """The servo slows down before a limit. Here nothing does, so only the gate stands in the way."""
    arm, text = preset_arm(preset)
    bench, rng = Bench(arm).engage(), np.random.default_rng(1)
    wanted = bench.teleop._servo.velocity
    bench.teleop._servo.aim = lambda *_: PASSED
    for _ in range(50):
        wanted[:] = rng.normal(size=len(wanted)) * rng.choice([1.0, 1e6]) * (rng.random(len(wanted)) < 0.5)
        for _ in range(120):
            bench.step(0.03)
    room = Inspector(arm, text).check(bench.sent)
    assert max(room["workspace"], room["joint"]) < 0.01


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_the_gate_refuses_what_is_not_finite(value):
    arm, _ = preset_arm("jaco")
    gate = Gate(arm)
    gate.advance(0.0)
    assert gate.submit(np.array([0.1, value, 0, 0, 0, 0])) == NOT_FINITE
    gate.advance(1.0)
    assert np.array_equal(gate.q, arm.home)


@pytest.mark.parametrize("preset", PRESETS)
def test_beat_saber_breaks_no_limit(preset):
    path = shared_file("hands/beat_saber/sample1_first40s.csv")
    track = read_performance(path, ReadOptions(axes="unity"), []).trackers.only(["r_hand"])
    arm, text = preset_arm(preset)
    bench = Bench(arm).engage()
    for seconds, pose in zip(np.diff(track.times), track.poses[1:, 0], strict=True):
        bench.pose = pose
        bench.grip = float("release the grip" not in bench.teleop.reason)
        bench.step(seconds)
    assert len(bench.sent) > 0.7 * len(track.times)
    assert Inspector(arm, text).check(bench.sent)["speed"] < 1e-3


def test_the_inspector_notices_each_kind_of_breach():
    arm, text = preset_arm("ur5")
    inspector = Inspector(arm, text)
    bench = Bench(arm).engage()
    time, q, v, command, _ = bench.sent[-1]
    breaches = {
        "table": [0, -0.4, 1.57, -1.57, -1.57, 0],
        "self": [0, -1.57, 2.9, -1.57, -1.57, 0],
        "workspace": [3, -1.57, 1.57, -1.57, -1.57, 0],
        "joint": [0, -1.57, 1.57, -1.57, -1.57, 6.4],
    }
    for kind, pose in breaches.items():
        with pytest.raises(AssertionError, match=rf"'{kind}': (np.float64\()?-"):
            inspector.check([(time, pose, v, command._replace(positions=np.array([pose, pose])), pose)])
    with pytest.raises(AssertionError, match=r"'speed': (np.float64\()?-"):
        inspector.check([(time, q + 0.1, v, command, q)])
