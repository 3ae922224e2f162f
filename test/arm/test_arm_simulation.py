"""The simulated arm, its controllers, and the errand with the jar."""

import json
from collections import deque

import numpy as np
import pytest
from scipy.interpolate import BPoly
from support.arms import PRESETS, preset_arm
from support.commands import rig

from rig_nodes.control.controller import Controller, Point
from rig_nodes.formats.resources import resource
from rig_nodes.formats.robots import read_robot_bag
from rig_nodes.formats.scenes import find_scene, read_scene
from rig_nodes.model.errors import InputError
from rig_nodes.training.arm.errand import Errand, arm_settings
from rig_nodes.training.arm.simulation import ArmSimulation

NAMES = ["a", "b"]
AT_REST = Point(1.0, [1, 2], [0, 0])


@pytest.fixture
def controller():
    return Controller(NAMES, np.array([True, False]), np.zeros(2))


@pytest.fixture(scope="module")
def settings():
    return arm_settings(read_scene(find_scene("jaco")))


@pytest.mark.parametrize(
    ("start", "names", "points", "words"),
    [
        (None, [], [AT_REST], "names 0 joints"),
        (None, ["a"], [Point(1, [1])], "names 1 joints"),
        (None, ["a", "c"], [AT_REST], "unknown joint"),
        (None, NAMES, [], "no points"),
        (None, NAMES, [Point(1, [])], "0 positions"),
        (None, NAMES, [Point(1, [1, 2], [0])], "velocities or accelerations"),
        (None, NAMES, [Point(1, [1, 2], effort=[1, 1])], "efforts"),
        (None, NAMES, [AT_REST, AT_REST], "not after"),
        (None, NAMES, [Point(1, [1, 2], [0, 1e-6])], "last velocity"),
        (3.0, NAMES, [AT_REST], "in the past"),
        (None, NAMES, [Point(1, [1, np.nan])], "NaN"),
    ],
)
def test_a_rejected_trajectory_leaves_the_running_one(controller, start, names, points, words):
    controller.set_trajectory(4.0, None, NAMES, [Point(2.0, [2, 4])])
    with pytest.raises(InputError, match=words):
        controller.set_trajectory(5.0, start, names, points)
    assert controller.sample(5.5)[0] == pytest.approx([1.5, 3])


@pytest.mark.parametrize("given", [1, 2, 3])
def test_points_are_joined_by_lines_cubics_or_quintics(controller, given):
    states = np.random.default_rng(given).uniform(-1, 1, (3, given, 2))
    states[0], states[2, 1:] = 0, 0
    controller.set_trajectory(
        0.0, None, NAMES[::-1], [Point(t, *s[:, ::-1]) for t, s in zip((0.5, 2), states[1:], strict=True)]
    )
    spline = BPoly.from_derivatives([0, 0.5, 2], states)
    for time in 0.1, 0.7, 1.9:
        assert controller.sample(time) == pytest.approx(np.array([spline(time, order) for order in range(3)]))
    assert controller.sample(9.0)[0] == pytest.approx(states[2, 0])


def test_only_a_continuous_joint_takes_the_short_way(controller):
    controller.set_trajectory(0.0, None, NAMES, [Point(1.0, [6.0, 6.0])])
    assert controller.sample(0.5)[0] == pytest.approx([np.pi + 3, 3])


@pytest.mark.parametrize("preset", PRESETS)
def test_the_arm_stands_against_gravity_and_follows_a_trajectory(preset):
    arm, _ = preset_arm(preset)
    simulation = ArmSimulation(arm)
    simulation.controller.set_trajectory(
        0.5, None, arm.joint_names, [Point(1.0, arm.home + 0.3, 0 * arm.home)]
    )
    for time in np.arange(0.1, 2.0, 0.1):
        simulation.advance(time)
        error = simulation.part.q[arm.indices] - simulation.controller.sample(time)[0]
        assert np.abs(error).max() < (1e-6 if time < 0.5 else 0.01)


def test_a_step_is_taken_within_the_torque_limits():
    arm, _ = preset_arm("jaco")
    simulation, efforts = ArmSimulation(arm), []
    simulation.controller.set_positions(arm.home + 0.5)
    for time in np.arange(0.005, 2.0, 0.005):
        simulation.advance(time)
        efforts.append(np.abs(simulation.joint_state()[3][arm.indices]))
    shares = np.max(efforts, axis=0) / [40, 80, 40, 20, 20, 20]
    assert shares.min() > 0.98 and shares.max() <= 1
    assert simulation.part.q[arm.indices] == pytest.approx(arm.home + 0.5, abs=0.01)


def test_the_jar_reaches_the_mouth_in_nineteen_of_twenty_seeds(settings):
    results = [Errand(settings, seed).run() for seed in range(20)]
    print([(result.success, result.duration) for result in results])
    assert sum(result.success for result in results) >= 19, [result.reason for result in results]


def test_the_errand_goes_round_though_the_tracker_drops_out_whenever_the_fingers_move(settings):
    errand = Errand(settings, 0)
    operator, update, hand = errand.operator, errand.operator.update, errand.teleop.hand
    sights, lost_at, places, start = deque(maxlen=10), [-np.inf], [], errand.jar[:3, 3].copy()
    operator.update = lambda seconds, sight: sights.append(sight) or update(seconds, sights[0])  # 0.1 s late
    errand.teleop.hand = lambda now, *sample: now > lost_at[-1] + 0.3 and hand(now, *sample)
    for now in errand.steps():
        assert now < 100 and errand.teleop.mode != "stopped", (operator.doing, errand.teleop.state)
        if 0.25 < operator.axes[1, 2] < 0.75 and now > lost_at[-1] + 3:
            lost_at.append(now)
        if operator.doing == "reaching" and operator.sips > len(places):
            places.append(errand.jar[:3, 3].copy())
        if len(places) == 2:
            break
    assert len(lost_at) == 1 + 4
    assert np.linalg.norm(places - start, axis=1).max() < 0.03


def lift(errand):
    for now in errand.steps():
        assert now < 40
        if (
            errand.simulation.arm.tool_pose(errand.simulation.part.q[:6])[2, 3] > 0.2
            and errand.operator.axes[1, 2]
        ):
            return


def test_the_fingers_wrap_the_jar_and_only_friction_carries_it(settings):
    errand = Errand(settings, 0)
    lift(errand)
    simulation, skeleton = errand.simulation, errand.simulation.arm.skeleton
    tips = [skeleton.joint_index(name) for name in simulation.arm.gripper.tips]
    assert simulation.part.q[tips].min() > 0.3
    contacts = simulation.world.contacts()
    on_jar = contacts.forces * np.where(contacts.parts[:, :1] == 1, 1, -1)
    assert on_jar.sum(0)[2] == pytest.approx(0.25 * 9.81, rel=0.2)

    simulation.part.solids["friction"] = 0.0
    simulation.advance(simulation.time + 0.25)
    simulation.advance(simulation.time + 0.25)
    assert errand.jar[2, 3] < 1.0


def test_a_jar_that_falls_off_the_floor_comes_back_instead_of_stopping_the_arm(settings):
    errand = Errand(settings, 0)
    props = errand.simulation.props
    props.q[:3], props.v[2] = (30, 0, -900), -150
    errand.simulation.world.step(1000)
    assert errand.jar[:3, 3] == pytest.approx([0.66, -0.2, 0.975]) and not props.v.any()


def test_a_jar_that_is_not_loose_is_refused(settings, tmp_path):
    (tmp_path / "props.urdf").write_text(
        resource("urdf/counter.urdf").read_text().replace("floating", "fixed")
    )
    with pytest.raises(InputError, match="make its joint floating"):
        Errand(settings | {"props": str(tmp_path / "props.urdf")}, 0)


def test_rig_simulate_leaves_a_result_and_a_bag_that_plays(tmp_path):
    result = rig("simulate", "jaco", "--seed", "3", "-o", tmp_path / "run")
    assert result.returncode == 0, result.stderr
    summary = json.loads((tmp_path / "run/result.json").read_text())
    track = read_robot_bag(tmp_path / "run/bag", "", "", []).joints
    assert summary["success"] and track.times[-1] == pytest.approx(summary["duration"], abs=0.02)
