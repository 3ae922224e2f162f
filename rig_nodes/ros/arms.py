"""The parameters that `arm_teleop` and `arm_sim` share, so that one can stand in for the other's arm."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from rig_nodes.formats.arms import load_arm
from rig_nodes.ros.node import RigNode

_SIMULATOR, _SCRIPT = "arm_sim", "arm_operator"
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
        self.is_rewired = (self.states, self.commands, self.gripper) != ("joint_states", commands, gripper)
        self.wall = not node.get_parameter("use_sim_time").value
        self.seconds: Callable[[], float] = time.monotonic if self.wall else lambda: node.now() / 1e9


def mix_up(node: RigNode, settings: ArmSettings, controllers: str, simulated: bool) -> str:
    """Describe how the simulator or the scripted operator could reach a real arm, if the graph allows it."""
    sources = _names(node.get_publishers_info_by_topic(node.resolve_topic_name(settings.states)))
    if not simulated and _SCRIPT in _names(node.get_publishers_info_by_topic(controllers)):
        return f"the scripted operator on {controllers}, who must not steer a real arm"
    if not simulated and _SIMULATOR not in sources:
        return ""
    for topic in map(node.resolve_topic_name, (settings.commands, settings.gripper)):
        owner = topic.split("/")[-2]  # a controller listens on a topic under its own name
        sources |= _names(node.get_subscriptions_info_by_topic(topic)) & {owner}
    others = sorted(sources - {_SIMULATOR})
    return f"{others[0]} on the simulator's topics; a real arm needs arm:=real" if others else ""


def _names(endpoints: Iterable[Any]) -> set[str]:
    return {each.node_name for each in endpoints} - {"_NODE_NAME_UNKNOWN_"}
