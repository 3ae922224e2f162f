"""`rig run` and the recorder with real processes: respawning, stopping, and what is left afterwards."""

import os
import signal
from functools import partial

import pytest
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability, QosReliability
from support.data import ROOT, require, shared_file

require("rclpy")

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from rig_nodes.formats.bag_files import Bag
from rig_nodes.model.errors import InputError
from rig_nodes.ros.environment import is_running

SAMPLE = ROOT / "test/samples/scene_v1.yaml"


def start(graph, **arguments):
    robot = shared_file("robots/ur5/ur5_robot.urdf")
    return graph.start_scene(SAMPLE, **{"input": "topics", "robot": robot, **arguments})


def test_a_killed_node_is_respawned_and_ctrl_c_leaves_nothing(graph):
    scene = start(graph, arm=True)
    graph.diagnostics("/arm/frames")
    victim, bystander = scene.node_pid("frames"), scene.node_pid("kinematics")
    os.kill(victim, signal.SIGKILL)
    graph.wait_until(lambda: scene.node_pid("frames") not in (None, victim), "a new process")
    graph.diagnostics("/arm/frames")
    assert scene.node_pid("kinematics") == bystander

    children = scene.children()
    assert scene.interrupt() == 0
    assert "Traceback" not in scene.log
    assert not any(map(is_running, children))


def test_no_node_outlives_a_killed_launcher(graph):
    scene = start(graph)
    graph.diagnostics("/operator/kinematics")
    (child,) = scene.children()
    scene.kill()
    graph.wait_until(lambda: not is_running(child), "the node's end")


def test_a_refused_file_stops_the_whole_scene(graph):
    scene = start(graph, robot=SAMPLE, record=graph.folder / "bag")
    assert scene.wait() == 2
    assert "not valid XML" in scene.log
    assert "Traceback" not in scene.log


def test_the_scene_ends_after_its_duration(graph):
    assert start(graph, duration=0.5).wait() == 0


def recorded(path, topic="/operator/joint_states"):
    try:
        with Bag(path) as bag:
            return [message for _, _, message in bag.messages([topic])]
    except InputError:
        return []


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_killed_recorder_leaves_a_bag_with_qos_and_goes_on_in_it(graph, storage):
    path = graph.folder / "bag"
    scene = start(graph, record=path, storage=storage)
    publisher = graph.publisher(JointState, "/operator/joint_states", qos_profile_sensor_data, subscribers=2)
    send = partial(publisher.publish, JointState(name=["elbow_joint"], position=[0.25]))
    graph.wait_until(lambda: len(recorded(path)) > 10, "messages", repeat=send)
    victim = scene.node_pid("recorder")
    os.kill(victim, signal.SIGSTOP)
    before = len(recorded(path))
    os.kill(victim, signal.SIGKILL)
    assert len(recorded(path)) == before
    graph.wait_until(lambda: len(recorded(path)) > before + 10, "more messages", repeat=send)
    graph.wait_until(lambda: len(recorded(path, "/tf_static")) == 2, "the latched frames again")
    assert scene.interrupt() == 0

    assert {message.position[0] for message in recorded(path)} == {0.25}
    with AnyReader([path]) as reader:
        offered = {each.topic: each.ext.offered_qos_profiles[0] for each in reader.connections}
        times = [time for each, time, _ in reader.messages() if each.topic == "/operator/joint_states"]
        assert len(times) == len(recorded(path)) and times == sorted(times)
        assert reader.start_time <= times[0] and times[-1] <= reader.end_time
    assert offered["/tf_static"].durability == QosDurability.TRANSIENT_LOCAL
    assert offered["/tf"].reliability == QosReliability.RELIABLE
    assert offered["/operator/joint_states"].reliability == QosReliability.BEST_EFFORT
