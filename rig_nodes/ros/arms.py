"""The parameters that `arm_teleop` and `arm_sim` share, so that one can stand in for the other's arm."""

import time
from collections.abc import Callable

from rig_nodes.formats.arms import load_arm
from rig_nodes.model.errors import InputError
from rig_nodes.ros.node import RigNode

_SIMULATOR = "arm_sim"
_TOPICS = {
    "trajectory": ("joint_trajectory", "gripper_trajectory"),
    "position": ("position_commands", "gripper_commands"),
}


class ArmSettings:
    """`seconds()` is the time that the arm moves in: a steady clock, or /clock under `use_sim_time`."""

    def __init__(self, node: RigNode) -> None:
        self.arm, self.description = load_arm(
            node.parameter("preset", "jaco", "jaco, gen3, ur5, panda, or an arm file"),
            node.parameter("urdf", "", "The arm's URDF or xacro file; empty for the preset's own"),
            node.parameter(
                "mount", [0.0] * 4, "Where the URDF's root stands in `world`: x, y, z in m, and yaw"
            ),
        )
        output = node.parameter("output", "trajectory", "The kind of controller", choices=_TOPICS)
        self.streaming = output == "position"
        self.states = node.parameter("states", "joint_states", "The topic of the arm's joint states")
        commands, gripper = _TOPICS[output]
        self.commands = node.parameter("commands", "", "The arm controller's topic") or commands
        self.gripper = node.parameter("gripper", "", "The gripper controller's topic") or gripper
        self.wall = not node.get_parameter("use_sim_time").value
        self.seconds: Callable[[], float] = time.monotonic if self.wall else lambda: node.now() / 1e9


def refuse_mixed_arms(node: RigNode, settings: ArmSettings) -> None:
    """Raise InputError if the simulator shares its topics with a real arm, which would leap to its pose."""
    sources = {
        each.node_name for each in node.get_publishers_info_by_topic(node.resolve_topic_name(settings.states))
    }
    if _SIMULATOR not in sources:
        return
    for topic in map(node.resolve_topic_name, (settings.commands, settings.gripper)):
        owner = topic.split("/")[-2]  # a controller listens on a topic under its own name
        sources |= {each.node_name for each in node.get_subscriptions_info_by_topic(topic)} & {owner}
    if others := sorted(sources - {_SIMULATOR}):
        raise InputError(
            f"{_SIMULATOR} shares the arm's topics with {others[0]}; for a real arm give arm:=real"
        )
