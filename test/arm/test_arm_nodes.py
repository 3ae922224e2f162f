"""arm_teleop and arm_sim as real processes, over real topics."""

import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support.data import require

rclpy = require("rclpy")
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray, String
from std_srvs.srv import Trigger
from support.arms import preset_arm
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
from visualization_msgs.msg import MarkerArray

from rig_nodes.formats.messages import stamp_of
from rig_nodes.formats.scenes import find_scene, read_scene
from rig_nodes.ros import qos
from rig_nodes.ros.loop import POLLED, waiting
from rig_nodes.ros.scene_plan import plan_scene

SOURCE = Path(__file__).parents[1] / "support/hand_source.py"
ATTEMPTS = 8  # a busy machine can make a deadline pass, but never make one be kept


def timed(graph, kind, topic, delivery=qos.EVENT):
    """Return a growing list of (when it arrived in seconds, message)."""
    found, profile = [], qos.profile(delivery, publishing=False, depth=1000)
    subscription = graph.probe.create_subscription(
        kind, topic, lambda _: None, profile, callback_group=POLLED
    )
    graph.probe.create_timer(
        0.01, lambda: found.extend((at / 1e9, each) for at, each in waiting(subscription))
    )
    return found


class Cell:
    def __init__(self, graph, **parameters):
        self.graph = graph
        self.states = timed(graph, String, "/jaco/state", qos.LATCHED)
        self.joints = graph.listen(JointState, parameters.get("states", "/jaco/joint_states"))
        self.sim = graph.start_node("arm_sim", **parameters)
        self.teleop = graph.start_node("arm_teleop", **parameters)
        graph.wait_until(lambda: self.joints and self.state == "disabled", "both nodes")

    @property
    def state(self):
        return self.states[-1][1].data if self.states else ""

    @property
    def q(self):
        return np.array(self.joints[-1].position)

    def call(self, service):
        return self.graph.call(Trigger, f"/jaco/{service}")

    def enable(self):
        self.graph.wait_until(lambda: self.call("enable").success, "enabling")

    def wait_for_motion(self):
        def is_moving():
            if self.state.startswith("stopped: a following error"):  # the simulator was starved
                self.call("reset")
                self.enable()
            return self.state.startswith("following") and np.abs(self.joints[-1].velocity[:6]).max() > 0.05

        self.graph.wait_until(is_moving, "the arm to move")

    def let_pass(self, seconds):
        """Wait until the simulator has reported on that much more time."""
        end = self.graph.now() + seconds * 1e9
        self.graph.wait_until(lambda: stamp_of(self.joints[-1]) > end, "time to pass")


def test_killing_the_source_holds_within_100_ms(graph):
    cell = Cell(graph)
    commands = timed(graph, JointTrajectory, "/jaco/joint_trajectory")
    cell.enable()
    delays = []
    while len(delays) < ATTEMPTS and not any(0 < delay < 0.1 for delay in delays):
        source = graph.start(sys.executable, SOURCE)
        cell.wait_for_motion()
        source.kill()
        killed_at = time.time()
        graph.wait_until(lambda: cell.state.endswith("stale") or "released" in cell.state, "the hold")
        cell.let_pass(0.5)
        held_at = [at for at, state in cell.states if state.data.startswith("following")][-1]
        held_at = next(at for at, _ in cell.states if at > held_at)
        delays.append(max(held_at, commands[-1][0]) - killed_at)
        assert np.abs(cell.joints[-1].velocity[:6]).max() < 0.01
    print("holds after", delays)
    assert any(0 < delay < 0.1 for delay in delays), delays


def test_killing_arm_teleop_ends_the_motion_and_a_restart_moves_nothing(graph):
    cell = Cell(graph)
    commands = timed(graph, JointTrajectory, "/jaco/joint_trajectory")
    graph.start(sys.executable, SOURCE)
    cell.let_pass(1.0)
    assert not commands, "it sent before it was enabled"
    lasted = []
    while len(lasted) < ATTEMPTS and not any(0 < seconds < 0.2 for seconds in lasted):
        cell.enable()
        cell.wait_for_motion()
        cell.teleop.kill()
        killed_at = time.time()
        cell.let_pass(0.7)
        rest, count = cell.q, len(commands)
        moving = [stamp_of(state) for state in cell.joints if np.abs(state.velocity[:6]).max() > 0.01]
        lasted.append(moving[-1] / 1e9 - killed_at)

        cell.teleop = graph.start_node("arm_teleop")
        graph.wait_until(lambda: cell.state == "disabled", "the restart")
        graph.wait_until(lambda: "/operator/trackers age (ms)" in graph.diagnostics("/jaco/arm_teleop"))
        cell.let_pass(1.0)
        assert cell.state == "disabled" and len(commands) == count
        assert np.abs(cell.q - rest).max() < 1e-3
    print("motion lasted", lasted)
    assert any(0 < seconds < 0.2 for seconds in lasted), lasted
    for _, command in commands:
        last = command.points[-1]
        assert stamp_of(command) == 0 and not any(last.velocities)
        assert last.time_from_start.sec == 0 and last.time_from_start.nanosec <= 150_010_000


def test_positions_go_to_a_drivers_own_topics_and_any_publisher_can_stop_them(graph):
    cell = Cell(graph, output="position", states="/joint_states", commands="/forward/commands")
    commands = graph.listen(Float64MultiArray, "/forward/commands", raw=True)
    mirrored = graph.listen(JointState, "/jaco/joint_states")
    graph.start(sys.executable, SOURCE)
    controller = rclpy.create_node("forward", context=graph.context)
    controller.create_subscription(Float64MultiArray, "~/commands", lambda _: None, 1)

    def is_refused():
        cell.call("disable")
        return "found forward on the simulator's topics" in cell.call("enable").message

    graph.wait_until(is_refused, "a real controller beside the simulator to bar enabling")
    controller.destroy_node()
    cell.enable()
    cell.wait_for_motion()
    assert len(deserialize_message(graph.wait_until(lambda: commands)[0], Float64MultiArray).data) == 6
    assert graph.wait_until(lambda: mirrored)[0].name == cell.joints[0].name

    stop = graph.publisher(Bool, "/jaco/emergency_stop", qos_profile_sensor_data)
    graph.wait_until(lambda: cell.state.startswith("stopped"), repeat=lambda: stop.publish(Bool(data=True)))
    assert "still pressed" in cell.call("reset").message and not cell.call("enable").success
    graph.wait_until(lambda: cell.call("reset").success, repeat=lambda: stop.publish(Bool(data=False)))
    cell.let_pass(0.3)
    count = len(commands)
    cell.let_pass(0.5)
    assert cell.state == "disabled" and len(commands) == count


def test_the_pointer_drags_the_target_and_a_click_closes_the_fingers(graph):
    cell, (arm, _) = Cell(graph), preset_arm("jaco")
    pointer = graph.publisher(Feedback, "/operator/pointer")
    feedback = Feedback(client_id="/jaco/steering", marker_name="target")
    feedback.header.frame_id = "world"

    def send(event):
        feedback.event_type = event
        pointer.publish(feedback)

    def drag():
        feedback.pose.position.z -= 0.002
        send(Feedback.MOUSE_DOWN if "released" in cell.state else Feedback.POSE_UPDATE)

    cell.enable()
    start = arm.tool_pose(arm.home)[:3, 3]
    graph.wait_until(
        lambda: arm.tool_pose(cell.q[:6])[2, 3] < start[2] - 0.03, "the tool to sink", repeat=drag
    )
    send(Feedback.MOUSE_UP)
    graph.wait_until(lambda: "released" in cell.state)
    assert arm.tool_pose(cell.q[:6])[:2, 3] == pytest.approx(start[:2], abs=0.01)
    finger = cell.joints[0].name.index(arm.gripper.joints[0])
    graph.wait_until(lambda: cell.q[finger] > 0.15, repeat=lambda: send(Feedback.BUTTON_CLICK), period=2.0)


def test_the_simulator_rejects_and_counts_what_a_controller_would(graph):
    arm, _ = preset_arm("jaco")
    graph.start_node("arm_sim")
    joints = graph.listen(JointState, "/jaco/joint_states")
    commands = graph.publisher(JointTrajectory, "/jaco/joint_trajectory")
    point = JointTrajectoryPoint(positions=(arm.home + 0.1)[::-1].tolist(), velocities=[0.1] * 6)
    point.time_from_start.sec = 1
    trajectory = JointTrajectory(joint_names=arm.joint_names[::-1], points=[point])

    def last_drop():
        commands.publish(trajectory)
        return graph.diagnostics("/jaco/arm_sim").get("joint_trajectory last drop")

    assert "last velocity" in graph.wait_until(last_drop)
    assert graph.wait_until(lambda: joints)[-1].position[:6] == pytest.approx(arm.home, abs=1e-4)
    point.velocities = []
    commands.publish(trajectory)
    graph.wait_until(
        lambda: np.allclose(joints[-1].position[:6], arm.home + 0.1, atol=1e-3), "the arm to arrive"
    )


def test_the_scene_brings_the_jar_to_the_mouth(graph):
    scene = graph.start_scene("jaco")
    props = graph.listen(MarkerArray, "/jaco/props", qos.STREAM, raw=True)

    def is_at_the_mouth():
        assert scene.poll() is None, scene.log
        if props:
            markers = deserialize_message(props[-1], MarkerArray).markers
            jar = next(marker.pose.position for marker in markers if marker.ns == "jar")
            props.clear()
            return np.linalg.norm(np.subtract((jar.x, jar.y, jar.z), (0.1, 0, 1.55))) < 0.2

    graph.wait_until(is_at_the_mouth, "the jar to reach the mouth", timeout=280)
    for topic in "skin", "loads", "steering":
        graph.wait_until(graph.listen(MarkerArray, f"/jaco/{topic}", qos.STREAM, raw=True).__len__, topic)


def test_the_script_cannot_reach_a_real_arm_and_a_latched_stop_is_heard(graph):
    stop = graph.publisher(Bool, "/jaco/emergency_stop", qos.LATCHED, subscribers=0)
    stop.publish(Bool(data=True))
    states = graph.listen(String, "/jaco/state", qos.LATCHED)
    forgetful = graph.start_node(
        "arm_teleop", "-r", "__ns:=/other", arm="sim", commands="arm/joint_trajectory"
    )
    graph.start_node("arm_teleop", arm="real")
    graph.start_node("arm_operator")
    graph.wait_until(lambda: states and states[-1].data == "stopped: the topic emergency_stop")
    stop.publish(Bool(data=False))
    graph.wait_until(lambda: graph.call(Trigger, "/jaco/reset").success)
    graph.wait_until(lambda: "must not steer a real arm" in graph.call(Trigger, "/jaco/enable").message)
    offered = graph.probe.get_service_names_and_types_by_node("arm_teleop", "/jaco")
    assert [name for name, _ in offered if "enable" in name] == ["/jaco/enable"]
    assert forgetful.wait(120) == 2 and "add arm:=real" in forgetful.log


def test_real_differs_from_sim_only_in_who_plays_the_arm(tmp_path):
    files = {}
    for arm in "sim", "real":
        plan = plan_scene(read_scene(find_scene("jaco")), {"arm": arm, "rviz": "false"}, tmp_path)
        files[arm] = {node.label: node.parameter_file.read_text() for node in plan.nodes}
    assert set(files["sim"]) - set(files["real"]) == {"jaco/arm_sim", "jaco/kinematics"}
    assert all(text.replace("real", "sim") == files["sim"][label] for label, text in files["real"].items())
    assert "arm: real" in files["real"]["jaco/arm_teleop"].replace('"', "")
