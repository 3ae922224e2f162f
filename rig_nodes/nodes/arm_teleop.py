"""Steers an arm by the operator's hand, or by dragging its target, through the safety gate."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState, Joy, MultiDOFJointState
from std_msgs.msg import Bool, Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback

from rig_nodes.control.arm import Arm
from rig_nodes.control.teleop import FOLLOWING, HOLDING, STOPPED, Teleop
from rig_nodes.formats.arm_messages import pack_pose, pack_positions, pack_trajectory
from rig_nodes.formats.arms import load_arm
from rig_nodes.formats.drawable import drawable
from rig_nodes.formats.messages import (
    GLOVE_JOINTS,
    known_joints,
    read_controllers,
    read_joints,
    read_trackers,
    stamp_of,
)
from rig_nodes.formats.packing import WORLD, pack_joint_state, pack_string
from rig_nodes.model.errors import InputError
from rig_nodes.model.human import CONTROLLER_AXES, CONTROLLER_BUTTONS, FINGERS, SIDES
from rig_nodes.model.rotations import pose_from_transform
from rig_nodes.ros import qos
from rig_nodes.ros.arms import ArmSettings, mix_up
from rig_nodes.ros.markers import MarkerPublisher
from rig_nodes.ros.node import RigNode
from rig_nodes.ros.qos import EVENT, LATCHED, STREAM
from rig_nodes.ros.run import run
from rig_nodes.ros.stamps import SECOND
from rig_nodes.training.arm.display import TARGET, Display

_SOURCES_AT_ONCE = 8
_GRAPH_RATE = 5.0  # Hz
_SHORTEST_STEP = 0.003  # s; a faster tracker does not make more commands
_LATEST_SEND = 0.005  # s after its making, beyond which a trajectory no longer fits the arm's motion
_LIFESPAN = 0.04  # s for which a lost command is sent again
_OPEN_HAND, _FIST = 0.35, 1.2  # rad, the mean of the fingers' first two joints
_GRIP, _TRIGGER = CONTROLLER_AXES.index("grip"), CONTROLLER_AXES.index("trigger")
_STOP_BUTTON = CONTROLLER_BUTTONS.index("primary")


class ArmTeleop(RigNode):
    def __init__(self) -> None:
        super().__init__("arm_teleop", "jaco")
        self._settings = settings = ArmSettings(self)
        self._seconds, arm = settings.seconds, settings.arm
        operator = self.parameter("operator", "/operator", "The operator's namespace").rstrip("/")
        simulated = (
            self.parameter("arm", "real", "Only sim lets a script enable it", choices=("sim", "real"))
            == "sim"
        )
        if simulated and settings.is_rewired:
            raise InputError("states, commands and gripper name a real arm's topics; add arm:=real")
        controllers = self.resolve_topic_name(f"{operator}/controllers")
        self._mix_up = partial(mix_up, self, settings, controllers, simulated)
        self._side = self.parameter("hand", "r", "The hand that steers", choices=SIDES)
        clutch = self.parameter("clutch", self._side, "The hand whose grip is the clutch", choices=SIDES)
        self._clutch = SIDES.index(clutch)
        scale = self.parameter("scale", 1.0, "The tool's travel for the hand's", minimum=0.01, maximum=3.0)
        usual = 200.0 if settings.streaming else 50.0
        rate = self.parameter(
            "rate", usual, "Steps between trackers, Hz", minimum=usual / 2 + 25, maximum=1e3
        )
        self._teleop = Teleop(arm, scale, settings.streaming)
        if reason := self.checkpoint.get("stopped_by"):
            self._teleop.stop(reason)
        self._display = Display(self._teleop)
        self._knuckles = {f"{self._side}_{name}_{joint}" for name in FINGERS[1:] for joint in ("mcp", "pip")}
        self._stepped_at, self._shown, self._unmirrored = -math.inf, ("", ""), None
        _run_kernels(arm)
        notes = [f"touching at home, so never kept apart: capsules of {pair}" for pair in arm.unchecked]
        description = drawable(settings.description, "the arm's URDF", notes)
        for note in notes:
            self.get_logger().info(note)

        self._commands = self._command_publisher(settings.commands)
        self._gripper = self._command_publisher(settings.gripper) if arm.gripper else None
        self._state = self.publisher(String, "state", LATCHED)
        self._target = self.publisher(PoseStamped, "target")
        self._markers = MarkerPublisher(self, "steering")
        self.publisher(String, "description", LATCHED).publish(pack_string(description))
        is_elsewhere = self.resolve_topic_name(settings.states) != self.resolve_topic_name("joint_states")
        self._mirror = self.publisher(JointState, "joint_states") if is_elsewhere else None

        self.subscribe(JointState, settings.states, self._on_joint_state, depth=3)
        self.subscribe(MultiDOFJointState, f"{operator}/trackers", self._on_trackers, depth=_SOURCES_AT_ONCE)
        self.subscribe(Joy, controllers, self._on_controllers, depth=_SOURCES_AT_ONCE)
        self.subscribe(JointState, f"{operator}/gloves", self._on_gloves, depth=_SOURCES_AT_ONCE)
        self.subscribe(Feedback, f"{operator}/pointer", self._on_pointer, EVENT)
        # Thrice, so that a reliable publisher loses nothing, and best-effort and latched ones are heard too.
        self.subscribe(Bool, "emergency_stop", self._on_stop, STREAM)
        for delivery in EVENT, LATCHED:
            profile, quiet = (
                qos.profile(delivery, publishing=False),
                SubscriptionEventCallbacks(use_default_callbacks=False),
            )
            self.create_subscription(Bool, "emergency_stop", self._on_stop, profile, event_callbacks=quiet)
        if simulated:
            self._offer("enable_simulated", self._enable)
        self._offer("enable", self._enable)
        self._offer("disable", self._teleop.disable)
        self._offer("stop", self._teleop.stop)
        self._offer("reset", self._teleop.reset)
        self._watchdog = self.timer(rate, self._step, wall=settings.wall)
        self.timer(self.rate("display_rate", 30.0, "Markers and state"), self._show, wall=True)
        self.timer(_GRAPH_RATE, self._watch_graph, wall=True)

    def _command_publisher(self, topic: str) -> Publisher:
        profile = qos.profile(STREAM, publishing=True)
        profile.lifespan = Duration(seconds=_LIFESPAN)
        return self.publisher(
            Float64MultiArray if self._settings.streaming else JointTrajectory, topic, profile
        )

    def _offer(self, service: str, action: Callable[[], None]) -> None:
        def serve() -> str:
            action()
            self._step()
            return self._teleop.state

        self.trigger(service, serve)

    def _enable(self) -> None:
        if fault := self._mix_up():
            raise InputError(f"found {fault}")
        self._teleop.enable(self._seconds())

    def _watch_graph(self) -> None:
        if self._teleop.mode in (HOLDING, FOLLOWING) and (fault := self._mix_up()):
            self._teleop.stop(fault)
            self._step()

    def _on_joint_state(self, message: JointState) -> None:
        positions = np.array(message.position, float)
        self._teleop.joint_state(self._seconds(), stamp_of(message) / SECOND, message.name, positions)
        if self._mirror and self._settings.arm.joint_names[0] in message.name:
            self._unmirrored = message
        self._step_if_stopped()

    def _on_trackers(self, message: MultiDOFJointState) -> None:
        roles, poses = read_trackers(message)
        if (role := f"{self._side}_hand") not in roles:
            return
        now, stamp = self._seconds(), stamp_of(message)
        self._teleop.hand(now, stamp / SECOND, poses[roles.index(role)])
        if not self._settings.streaming:
            if 0 <= now - self._stepped_at < _SHORTEST_STEP:
                return
            self._watchdog.reset()
            self._step()
        if self._teleop.mode == FOLLOWING and self._target.get_subscription_count():
            self._target.publish(pack_pose(stamp, pose_from_transform(self._teleop.target())))

    def _on_controllers(self, message: Joy) -> None:
        axes, buttons = read_controllers(message)
        self._teleop.stop_switch("the controller's stop button", bool(buttons[:, _STOP_BUTTON].any()))
        grip = max(axes[self._clutch, _GRIP], buttons[self._clutch, CONTROLLER_BUTTONS.index("grip")])
        trigger = axes[self._clutch, _TRIGGER]
        self._teleop.controller(self._seconds(), stamp_of(message) / SECOND, float(grip), float(trigger))
        self._step_if_stopped()

    def _on_gloves(self, message: JointState) -> None:
        names, angles = read_joints(message, GLOVE_JOINTS)
        if bent := [angle for name, angle in zip(names, angles, strict=True) if name in self._knuckles]:
            curl = (sum(bent) / len(bent) - _OPEN_HAND) / (_FIST - _OPEN_HAND)
            self._teleop.glove(self._seconds(), stamp_of(message) / SECOND, curl)

    def _on_pointer(self, message: Feedback) -> None:
        if message.marker_name != TARGET or message.client_id != self.resolve_topic_name("steering"):
            return
        if message.header.frame_id != WORLD:
            raise InputError(f"the pointer is in '{message.header.frame_id[:40]}', not in '{WORLD}'")
        place, event = message.pose.position, message.event_type
        if event == Feedback.BUTTON_CLICK:
            self._teleop.toggle_gripper()
        else:
            point = None if event == Feedback.MOUSE_UP else np.array([place.x, place.y, place.z])
            stamp = (stamp_of(message) or self.now()) / SECOND
            self._teleop.drag(self._seconds(), stamp, point, event == Feedback.MOUSE_DOWN)

    def _on_stop(self, message: Bool) -> None:
        self._teleop.stop_switch("the topic emergency_stop", message.data)
        self._step_if_stopped()

    def _step_if_stopped(self) -> None:
        if self._teleop.mode != self._shown[0]:
            self._step()

    def _step(self) -> None:
        teleop, arm = self._teleop, self._settings.arm
        self._stepped_at = now = self._seconds()
        command, fingers = teleop.step(now)
        if command and self._settings.streaming:
            self._commands.publish(pack_positions(command))
        elif command:
            message = pack_trajectory(arm.joint_names, command)
            if self._seconds() - now < _LATEST_SEND or len(command.times) == 1:  # easing fits at any time
                self._commands.publish(message)
            else:
                teleop.retract()
                self.drop(self._settings.commands, "this process stalled while it made a command")
        if fingers and self._gripper and arm.gripper:
            names, is_bare = arm.gripper.joints, self._settings.streaming
            self._gripper.publish(pack_positions(fingers) if is_bare else pack_trajectory(names, fingers))
        if teleop.mode != self._shown[0]:
            self._announce()

    def _announce(self) -> None:
        teleop = self._teleop
        self._shown = teleop.mode, teleop.reason
        self.checkpoint.save(stopped_by=teleop.reason if teleop.mode == STOPPED else "")
        self._state.publish(pack_string(teleop.state))
        self.health.values["state"] = teleop.state
        self.problem("stop", teleop.state if teleop.mode == STOPPED else None)

    def _show(self) -> None:
        if self._shown != (self._teleop.mode, self._teleop.reason):
            self._announce()
        if self._markers.watched:
            self._markers.publish(self.now(), self._display.markers())
        if self._mirror and (message := self._unmirrored):
            kept = known_joints(message, self._settings.arm.skeleton.joint_names)
            self._mirror.publish(pack_joint_state(stamp_of(message), list(kept), list(kept.values())))
            self._unmirrored = None

    def close(self) -> None:
        """Brake. Bare positions have to be sent until the arm rests."""
        self._teleop.disable()
        self._step()
        end = time.monotonic() + 0.2
        while self._settings.streaming and self._seconds() < self._teleop.gate.rests_at + 0.01:
            if time.monotonic() > end:
                break
            time.sleep(self._watchdog.timer_period_ns / SECOND)
            self._step()


def _run_kernels(arm: Arm) -> None:
    """Steer a copy that is connected to nothing, so that the first real step waits for no compiler."""
    teleop = Teleop(arm)
    for step in range(30):
        now = step / 50
        teleop.joint_state(now, now, arm.joint_names, arm.home.copy())
        teleop.enable(now)
        teleop.controller(now, now, float(step > 20), 0.0)
        teleop.hand(now, now, np.array([0.0, 0, 0, 0, 0, 0, 1]))
        teleop.step(now)


def warm_up() -> None:
    _run_kernels(load_arm("jaco")[0])


def main() -> None:
    run(ArmTeleop)


if __name__ == "__main__":
    main()
