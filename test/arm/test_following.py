"""The arm goes where the hand goes, and only while it is meant to."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.arms import PRESETS, STEP, Bench, preset_arm, urdf_of
from support.inspector import Inspector

from rig_nodes.formats.arms import load_arm
from rig_nodes.model.errors import InputError


@pytest.fixture
def bench():
    return Bench(preset_arm("jaco")[0]).engage()


def tool(bench):
    return bench.arm.tool_pose(bench.state()[0])[:3, 3]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_slow_path_is_followed_within_two_millimetres_and_a_degree(preset):
    """A loop of 16 cm at up to 6 cm/s while the hand turns by 20 degrees, on an arm mounted askew."""
    arm, text = load_arm(preset, urdf_of(preset), (0.5, -1.0, 0.8, 2.0))
    bench, world_from_base = Bench(arm, scale=0.5).engage(), Rotation.from_euler("z", 2.0)
    phase = np.pi * (1 - np.cos(np.linspace(0, np.pi, 1500)))
    shifts = 0.08 * np.column_stack([np.sin(phase), np.cos(phase) - 1, 0.3 * np.sin(2 * phase)])
    turns = Rotation.from_rotvec(0.25 * np.column_stack([np.sin(phase), np.sin(2 * phase), 0 * phase]))
    hand_turns = (world_from_base * turns * world_from_base.inv()).as_quat()
    commanded = []
    for hand in np.hstack([bench.pose[:3] + world_from_base.apply(shifts) / 0.5, hand_turns]):
        bench.pose = hand
        bench.step()
        commanded.append(bench.state()[0])
    poses = Inspector(arm, text).poses(np.array(commanded))[:, -1]
    distance = np.linalg.norm(poses[:, :3, 3] - poses[0, :3, 3] - shifts, axis=1).max()
    reached = Rotation.from_matrix(poses[:, :3, :3])
    angle = np.degrees((reached * (turns * reached[0]).inv()).magnitude().max())
    print(f"{preset}: {1000 * distance:.2f} mm, {angle:.3f} degrees")
    assert distance < 0.002 and angle < 1


def test_engaging_moves_nothing_wherever_the_hand_has_gone(bench):
    bench.run(0.5, (0, -0.1, 0))
    bench.grip = 0.0
    bench.run(1.0, (0.5, 0.2, 0), (1, 2, 0))
    rest, bench.grip = bench.state()[0], 1.0
    bench.run(0.5)
    assert bench.teleop.mode == "following"
    assert np.abs(bench.state()[0] - rest).max() < 1e-9


@pytest.mark.parametrize(
    ("preset", "straight"),
    [
        ("jaco", [4.8, np.pi / 2 + 0.6, np.pi, 0, 0, 0]),
        ("gen3", [0, 0.9, 0, 0, 0, 0, 0]),
        ("ur5", [0, -0.8, 0, -1.57, 0, 0]),
    ],
)
def test_a_straight_arm_bends_when_drawn_toward_its_shoulder(preset, straight):
    bench = Bench(preset_arm(preset)[0], straight).engage()
    start = tool(bench)
    inward = np.array([0, 0, 0.28 if preset != "ur5" else 0.09]) - start
    inward *= 0.12 / np.linalg.norm(inward)
    bench.run(3.0, inward / 3)
    bench.run(4.0)
    assert np.linalg.norm(tool(bench) - start - inward) < 0.005


def test_a_wrist_singularity_is_crossed():
    arm, _ = preset_arm("ur5")
    start, end = np.array([[0, -1.4, 1.5, -1.0, wrist, 0] for wrist in (-0.5, 0.5)])
    bench = Bench(arm, start).engage()
    poses = arm.tool_pose(np.linspace(start, end, 500))
    for pose in poses:
        bench.pose[:3] = (0.3, -0.2, 1.1) + pose[:3, 3] - poses[0, :3, 3]
        bench.pose[3:] = Rotation.from_matrix(pose[:3, :3] @ poses[0, :3, :3].T).as_quat()
        bench.step()
        assert np.linalg.norm(tool(bench) - pose[:3, 3]) < 0.003
    bench.run(1.0)
    assert np.abs(bench.state()[0] - end).max() < 0.05


def test_an_unreachable_target_leaves_the_arm_calm_and_free_to_return():
    bench = Bench(preset_arm("panda")[0]).engage()
    bench.run(6.0, (0.1, 0.08, 0.04))
    bench.run(6.0)
    assert np.abs(bench.state()[1]).max() < 0.02
    far = tool(bench)
    bench.run(4.0, (-0.1, -0.08, -0.04))
    assert np.linalg.norm(tool(bench) - far) > 0.25


def test_a_continuous_joint_crosses_pi_on_the_measured_turn():
    arm, _ = preset_arm("gen3")
    bench = Bench(arm, [*arm.home[:6], 3.0]).engage()
    bench.run(2.0, spin=0.3 * arm.tool_pose(arm.home)[:3, 2] * -1)
    bench.run(0.5)
    firsts, measured = np.array([(command.positions[0, 6], q[6]) for *_, command, q in bench.sent]).T
    assert measured.max() > 3.1 and measured.min() < -3.1
    assert np.abs(firsts - measured).max() < 0.05
    assert np.abs([v[6] for _, _, v, *_ in bench.sent]).max() < 0.4


def test_the_tool_slides_along_the_table(bench):
    bench.run(6.0, (0, -0.03, -0.1))
    assert bench.teleop.state == "following: limited by the table"
    before = tool(bench)
    bench.run(2.0, (-0.05, 0, 0))
    assert tool(bench)[0] - before[0] == pytest.approx(-0.1, abs=0.02)


def test_an_arm_found_outside_its_workspace_may_only_come_back():
    arm, _ = preset_arm("jaco")
    bench = Bench(arm, [4.8, np.pi, 2.6, 4.2, 1.4, 1.3]).engage()
    height = tool(bench)[2]
    assert height > arm.limits.workspace[1, 2] + 0.1
    bench.run(0.5)
    assert tool(bench)[2] == pytest.approx(height, abs=1e-9)
    bench.run(0.5, (0, 0, 0.1))
    assert tool(bench)[2] <= height + 1e-6
    bench.run(4.0, (0, -0.03, -0.1))
    assert tool(bench)[2] < height - 0.25


def test_a_users_own_arm_with_a_slider_is_steered():
    arm, text = load_arm(Path(__file__).parents[1] / "samples/arm_v1.yaml")
    bench = Bench(arm).engage()
    start = tool(bench)
    bench.run(2.0, (0.03, -0.02, 0.04))
    bench.run(0.5)
    assert tool(bench) - start == pytest.approx([0.06, -0.04, 0.08], abs=1e-3)
    bench.run(8.0, (-0.08, -0.05, -0.08))
    room = Inspector(arm, text).check(bench.sent)
    assert max(room["table"], room["self"]) < 0.01


def test_a_drag_moves_the_target_and_ends_when_the_pointer_falls_silent(bench):
    bench.grip = 0.0
    bench.run(0.5)
    start = tool(bench)
    for step in range(150):
        point = np.array([5.0, 5.0, 5.0 - 0.001 * min(step, 50)])
        bench.teleop.drag(bench.now, bench.now, point, begin=step == 0)
        bench.step(hand=False, controller=False)
    assert tool(bench) - start == pytest.approx([0, 0, -0.05], abs=1e-3)
    bench.run(0.5, hand=False, controller=False)
    bench.teleop.drag(bench.now, bench.now, np.zeros(3))
    assert bench.step() is None and bench.teleop.mode == "holding"


def test_the_trigger_closes_the_fingers_and_a_new_grip_drops_nothing(bench):
    gripper = bench.arm.gripper
    bench.trigger = 1.0
    bench.run(gripper.seconds / 2)
    assert bench.opening == pytest.approx([(gripper.open + gripper.closed) / 2] * 3, abs=0.06)
    bench.run(gripper.seconds)
    for bench.grip, bench.trigger in (0.0, 1.0), (0.0, 0.0), (1.0, 0.0), (1.0, 1.0):
        bench.run(0.5)
        assert bench.opening == pytest.approx([gripper.closed] * 3, abs=0.002)


def test_a_glove_closes_the_fingers_and_losing_it_drops_nothing(bench):
    for curl in np.linspace(0, 1, round(1.5 * bench.arm.gripper.seconds / STEP)):
        bench.teleop.glove(bench.now, bench.now, curl)
        bench.step()
    bench.run(1.0)
    assert bench.opening == pytest.approx([bench.arm.gripper.closed] * 3, abs=0.002)


def test_nothing_is_sent_until_enabled_and_gripped_anew():
    arm, _ = preset_arm("jaco")
    bench = Bench(arm, arm.home + 0.2)
    with pytest.raises(InputError, match="no fresh joint states"):
        bench.teleop.enable(0.0)
    bench.grip = bench.trigger = 1.0
    bench.run(0.5, (0.1, 0, 0))
    bench.teleop.enable(bench.now)
    bench.run(0.5, (0.1, 0, 0))
    assert not bench.sent and not bench.fingers
    assert bench.teleop.state == "holding: release the grip, then press it"
    for bench.grip in 0.0, 1.0:
        bench.run(0.05)
    assert bench.sent[0][3].positions == pytest.approx(bench.wrapped(arm.home + 0.2) * np.ones((2, 1)))


def test_an_arm_outside_its_range_is_not_enabled():
    bench = Bench(preset_arm("jaco")[0], np.zeros(6))
    bench.run(0.2)
    with pytest.raises(InputError, match=r"j2n6s300_joint_2 at 0\.000, outside its range"):
        bench.teleop.enable(bench.now)


def test_an_arm_that_something_else_moves_is_only_taken_over_at_rest(bench):
    bench.grip = 0.0
    bench.run(1.0)
    count, bench.grip = len(bench.sent), 1.0
    bench.rest_at(bench.arm.home + 0.01)
    for step in range(100):
        bench.rest_at(bench.arm.home + 0.01 + 0.004 * step)
        bench.step()
    assert len(bench.sent) == count and bench.teleop.state == "holding: the arm is not yet at rest"
    pose = bench.state()[0]
    bench.run(0.3)
    assert bench.teleop.mode == "following" and bench.wrapped(bench.state()[0] - pose) == pytest.approx(0)


@pytest.mark.parametrize(
    ("stream", "reason", "seconds"),
    [("hand", "trackers", 0.08), ("states", "joint states", 0.12), ("controller", "controllers", 0.17)],
)
def test_a_silent_stream_brings_a_smooth_hold_and_its_return_no_jump(bench, stream, reason, seconds):
    bench.run(0.5, (0, -0.2, 0))
    bench.run(seconds, (0, -0.2, 0), **{stream: False})
    assert bench.teleop.state == f"holding: the {reason} are stale"
    bench.run(0.15, (0, -0.2, 0), **{stream: False})
    rest, speed = bench.state()
    assert not speed.any()
    bench.run(0.4)
    assert bench.teleop.mode == "following" and bench.wrapped(bench.state()[0] - rest) == pytest.approx(0)
    Inspector(*preset_arm("jaco")).check(bench.sent)


def test_a_long_dropout_needs_a_new_grip(bench):
    bench.run(2.0, hand=False)
    bench.run(1.0)
    assert bench.teleop.state == "holding: release the grip, then press it"


def test_a_burst_of_delayed_samples_moves_nothing(bench):
    bench.run(0.5, hand=False)
    count = len(bench.sent)
    for step in range(30):
        bench.teleop.hand(bench.now + 0.01, bench.now - 100.4, np.add(bench.pose, 0.001 * step))
        bench.step(hand=False)
    assert len(bench.sent) == count


def test_a_jump_of_the_tracker_is_not_followed(bench):
    bench.pose[0] += 0.2
    bench.run(1.0)
    assert bench.teleop.mode == "following" and bench.wrapped(
        bench.state()[0] - bench.arm.home
    ) == pytest.approx(0)


def test_a_stop_latches_until_it_is_released_reset_and_enabled(bench):
    teleop = bench.teleop
    bench.run(0.5, (0, -0.2, 0))
    teleop.stop_switch("the red button", True)
    bench.run(0.15, (0, -0.2, 0))
    count = len(bench.sent)
    assert not bench.state()[1].any()
    teleop.disable()
    for action, words in (teleop.reset, "still pressed"), (lambda: teleop.enable(bench.now), "reset first"):
        with pytest.raises(InputError, match=words):
            action()
    teleop.stop_switch("the red button", False)
    bench.run(0.5, (0, -0.2, 0))
    assert teleop.state == "stopped: the red button"
    teleop.reset()
    bench.run(0.5, (0, -0.2, 0))
    assert teleop.state == "disabled" and len(bench.sent) == count


@pytest.mark.parametrize("streaming", [False, True])
def test_a_blocked_arm_is_stopped_and_its_set_point_comes_back_within_the_limits(streaming):
    arm, _ = preset_arm("jaco")
    bench, set_points = Bench(arm, streaming=streaming).engage(), []

    def run_blocked(steps, shift=0.0):
        for _ in range(steps):
            bench.pose[1] += shift
            bench.report(arm.home)
            bench.step(states=False)
            set_points.append(bench.wrapped(bench.state()[0] - arm.home))

    run_blocked(200, -0.002)
    assert bench.teleop.state.startswith("stopped: a following error of 0.1")
    assert 0.15 < np.abs(set_points).max() < 0.22 and np.abs(set_points[-1]).max() < 1e-9
    bench.teleop.reset()
    bench.teleop.enable(bench.now)
    for bench.grip in 0.0, 1.0:
        run_blocked(30)
    assert bench.teleop.mode == "following"
    assert (np.abs(np.diff(set_points, axis=0)) / STEP <= arm.speed + 1e-6).all()
    assert (np.abs(np.diff(set_points, 2, axis=0)) / STEP**2 <= arm.limits.acceleration + 1e-3).all()


def test_each_finger_starts_from_where_it_is():
    bench = Bench(preset_arm("jaco")[0])
    bench.opening = found = np.array([0.0, 0.1, 0.38])
    bench.engage().run(1.0)
    first, last = bench.fingers[0][1], bench.fingers[-1][1]
    assert np.abs(first - found).max() <= 1.0 * 0.04 + 1e-9  # 1 rad/s for 40 ms
    assert last == pytest.approx([bench.arm.gripper.open] * 3, abs=0.002)


def test_a_clock_that_jumps_back_stops_the_arm_and_sends_nothing(bench):
    bench.run(0.5, (0, -0.2, 0))
    assert bench.teleop.step(bench.now - 0.3) == (None, None)
    assert bench.teleop.state == "stopped: a jump of the clock"


def test_a_command_that_was_not_sent_is_not_built_on(bench):
    for step in range(100):
        bench.pose[1] += 0.004 * (-1) ** (step // 20)
        bench.step()
        if step % 3 == 0:
            bench.teleop.step(bench.now + 0.001)
            bench.teleop.retract()
            bench.now += 0.05
    Inspector(*preset_arm("jaco")).check(bench.sent)


@pytest.mark.parametrize("preset", ["jaco", "ur5"])
def test_streamed_positions_keep_the_limits_and_never_leap_after_a_stall(preset):
    arm, text = preset_arm(preset)
    bench, rng = Bench(arm, streaming=True).engage(), np.random.default_rng(0)
    for step in range(4000):
        if step % 200 == 0:
            velocity, bench.grip = rng.normal(size=3) * 0.3, float(step % 800 < 600)
        bench.pose[:3] += velocity * 0.005
        bench.step(0.09 if step % 330 == 100 else 0.005)
    times = np.array([time for time, *_ in bench.sent])
    q = np.unwrap([command.positions[0] for *_, command, _ in bench.sent], axis=0)
    speeds, is_steady = np.diff(q, axis=0) / 0.005, np.diff(times) < 0.006
    assert 0.9 < (np.abs(speeds) / arm.speed).max() < 1 + 1e-6
    accelerations = np.abs(np.diff(speeds, axis=0))[is_steady[1:] & is_steady[:-1]] / 0.005
    assert (accelerations < arm.limits.acceleration + 1e-3).all()
    assert min(values.min() for values in Inspector(arm, text).clearances(q).values()) > 0
