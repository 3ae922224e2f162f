"""A scene as a launch description, for `ros2 launch`."""

import atexit
import sys
from pathlib import Path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    Shutdown,
    TimerAction,
)
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from rig_nodes.formats.scenes import Scene, find_scene, read_scene
from rig_nodes.model.errors import InputError
from rig_nodes.ros.environment import launcher_prefix, scene_folder
from rig_nodes.ros.preparation import prepare
from rig_nodes.ros.restarts import RESPAWN_DELAY, Restarts, Verdict
from rig_nodes.ros.scene_arguments import scene_arguments, split_assignments
from rig_nodes.ros.scene_plan import PlannedNode, plan_scene


def describe_scene(name: str) -> LaunchDescription:
    scene = read_scene(find_scene(name))
    declarations = [
        DeclareLaunchArgument(argument_name, default_value=argument.default, description=argument.description)
        for argument_name, argument in scene_arguments(scene).items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_start, args=[scene])])


def _start(context: LaunchContext, scene: Scene) -> list[Any]:
    given = {name: context.launch_configurations[name] for name in scene_arguments(scene)}
    # Launch lets unknown arguments pass. They are refused here, unless another launch file includes this one.
    if Path(context.locals.current_launch_file_path).name in _typed_launch_files():
        given = split_assignments(context.argv) | given
    folder = scene_folder()
    atexit.register(folder.cleanup)
    plan = plan_scene(scene, given, Path(folder.name))
    prepare(node.executable for node in plan.nodes)
    restarts = Restarts()
    actions = [_node_action(node, restarts) for node in plan.nodes]
    if plan.rviz:
        command = [*launcher_prefix(), *plan.rviz]
        actions.append(ExecuteProcess(cmd=command, name="rviz", additional_env=plan.rviz_environment))
    if plan.duration:
        actions.append(TimerAction(period=plan.duration, actions=[Shutdown(reason="the duration is over")]))
    return actions


def _typed_launch_files() -> list[str]:
    return [Path(word).name for word in sys.argv]


def _node_action(node: PlannedNode, restarts: Restarts) -> Any:
    """Launch's own `respawn` cannot tell a crash from a refusal or a finished job, so it is done here."""

    def on_exit(event: Any, context: LaunchContext) -> list[Any]:
        if context.is_shutdown:
            return []
        verdict = restarts.judge(node.label, event.returncode)
        if verdict in (Verdict.REFUSED, Verdict.BROKEN):
            raise InputError(
                f"{node.label} {verdict.value}"
            )  # the only way to make launch exit with a failure
        actions = [LogInfo(msg=f"{node.label} {verdict.value}")]
        if verdict is Verdict.RESPAWN:
            actions.append(TimerAction(period=RESPAWN_DELAY, actions=[_node_action(node, restarts)]))
        return actions

    return Node(
        package="rig_nodes",
        executable=node.executable,
        name=node.name,
        namespace=node.namespace,
        parameters=[str(node.parameter_file)],
        remappings=[tuple(rule.split(":=", 1)) for rule in node.remappings],
        additional_env=node.environment,
        output="screen",
        on_exit=on_exit,
    )
