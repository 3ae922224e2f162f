"""Turns the driving browser's commands into ROS messages, and lets go of everything when it falls silent."""

import copy
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from sensor_msgs.msg import JointState, Joy, MultiDOFJointState
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback

from rig_nodes.formats.packing import WORLD, pack_joint_state, pack_joy, pack_trackers
from rig_nodes.model.errors import InputError, unknown_name
from rig_nodes.model.human import SIDES
from rig_nodes.model.rotations import pose_from_transform, transform_from_pose
from rig_nodes.ros.node import RigNode
from rig_nodes.ros.qos import EVENT
from rig_nodes.ros.stamps import SECOND, to_stamp
from rig_nodes.web.commands import AXES, BUTTONS, Lateness, hand_fitter, numbers, read_controls, read_tracking
from rig_nodes.web.feed import Reader
from rig_nodes.web.view import View

_SILENCE_SECONDS = 0.5  # after this, held buttons and markers are released
_POINTER_EVENTS = {
    "down": Feedback.MOUSE_DOWN,
    "move": Feedback.POSE_UPDATE,
    "hold": Feedback.KEEP_ALIVE,
    "up": Feedback.MOUSE_UP,
    "click": Feedback.BUTTON_CLICK,
}


class Driver:
    """`obey` and `let_go` run in the server's thread, so that input waits for no frame of the page."""

    def __init__(self, node: RigNode, view: View, *, headset: bool, joy: bool, pointer: bool) -> None:
        self._node, self._view = node, view
        self._handlers: dict[str, Callable[[dict[str, Any], Reader], None]] = {
            "button": lambda command, browser: view.panels.press(command.get("label"), browser),
            "skin": view.change_skin,
        }
        self._joys = {}
        if headset:
            for side in SIDES:
                hand_fitter(side)
            self._handlers["tracking"] = self._on_tracking
            self._trackers = node.publisher(MultiDOFJointState, "trackers")
            self._gloves = node.publisher(JointState, "gloves")
            self._joys["controllers"] = node.publisher(Joy, "controllers")
        if joy:
            self._handlers["joy"] = self._on_joy
            self._joys["joy"] = node.publisher(Joy, "joy")
        if pointer:
            self._handlers["pointer"] = self._on_pointer
            self._pointer = node.publisher(Feedback, "pointer", EVENT)
        self._lock = threading.Lock()
        self._lateness = Lateness()
        self._stamp = 0
        self._held: dict[str, float] = {}  # when each topic that needs a release was last fed
        self._grabbed: Feedback | None = None

    def check_offered(self, kind: str) -> None:
        if kind not in self._handlers:
            raise unknown_name("command", kind, self._handlers)

    def is_a_stop(self, command: dict[str, Any]) -> bool:
        return command["type"] == "button" and self._view.panels.stops(command.get("label"))

    def obey(self, command: dict[str, Any], browser: Reader) -> None:
        with self._lock:
            self._handlers[command["type"]](command, browser)

    def let_go(self) -> None:
        """The driver has gone."""
        with self._lock:
            self._lateness = Lateness()
        self.release_idle(seconds=0.0)

    def release_idle(self, seconds: float = _SILENCE_SECONDS) -> None:
        with self._lock:
            now = time.monotonic()
            for topic in [topic for topic, fed in self._held.items() if now - fed >= seconds]:
                self._release(topic)

    def _release(self, topic: str) -> None:
        del self._held[topic]
        if topic in self._joys:
            self._joys[topic].publish(pack_joy(self._next_stamp(), np.zeros(AXES), np.zeros(BUTTONS)))
        elif self._grabbed:
            release = copy.deepcopy(self._grabbed)
            release.event_type, release.header.stamp = Feedback.MOUSE_UP, to_stamp(self._next_stamp())
            self._pointer.publish(release)
            self._grabbed = None

    def _next_stamp(self, late: float = 0.0) -> int:
        """Return the time `late` seconds ago, but after the last stamp, unless time has jumped back."""
        stamp = max(self._node.now() - int(late * SECOND), 1)
        self._stamp = self._stamp + 1 if 0 <= self._stamp - stamp < SECOND else stamp
        return self._stamp

    def _publish_controls(self, topic: str, stamp: int, controls: tuple[np.ndarray, np.ndarray]) -> None:
        self._joys[topic].publish(pack_joy(stamp, *controls))
        self._held[topic] = time.monotonic()

    def _on_tracking(self, command: dict[str, Any], _: Reader) -> None:
        arrival = time.monotonic()
        tracking, controls = read_tracking(command), read_controls(command)
        late = self._lateness.of(command, arrival)
        stamp = self._next_stamp(late + time.monotonic() - arrival)
        if tracking.poses:
            poses = np.array(list(tracking.poses.values()))
            if self._view.ride_frame:
                poses = pose_from_transform(self._view.world_from_room() @ transform_from_pose(poses))
            self._trackers.publish(pack_trackers(stamp, list(tracking.poses), poses))
        if tracking.fingers:
            self._gloves.publish(
                pack_joint_state(stamp, list(tracking.fingers), [*tracking.fingers.values()])
            )
        self._publish_controls("controllers", stamp, controls)

    def _on_joy(self, command: dict[str, Any], _: Reader) -> None:
        controls = read_controls(command)
        self._publish_controls(
            "joy", self._next_stamp(self._lateness.of(command, time.monotonic())), controls
        )

    def _on_pointer(self, command: dict[str, Any], _: Reader) -> None:
        event, topic, name, number = (command.get(field) for field in ("event", "topic", "ns", "id"))
        if not isinstance(event, str) or event not in _POINTER_EVENTS:
            raise unknown_name("pointer event", event, _POINTER_EVENTS)
        if not (isinstance(topic, str) and isinstance(name, str) and type(number) is int):
            raise InputError("pointer: expected a marker's topic, ns and id")
        x, y, z = numbers(command, "point", 3, 1e6).tolist()
        grabbed = self._grabbed and (self._grabbed.marker_name, self._grabbed.control_name)
        if event in ("down", "click"):
            if not self._view.scenery.is_clickable(topic, name, number):
                raise InputError(f"pointer: no clickable marker {name[:80]}/{number}")
            if grabbed:
                self._release("pointer")
        elif grabbed != (name, str(number)):
            return  # the drag was ended here, by silence
        feedback = Feedback(
            client_id=topic, marker_name=name, control_name=str(number), mouse_point_valid=True
        )
        feedback.event_type = _POINTER_EVENTS[event]
        feedback.header.frame_id, feedback.header.stamp = WORLD, to_stamp(self._next_stamp())
        feedback.mouse_point = feedback.pose.position = Point(x=x, y=y, z=z)
        self._pointer.publish(feedback)
        if event in ("up", "click"):
            self._grabbed = None
            self._held.pop("pointer", None)
        else:
            self._grabbed, self._held["pointer"] = feedback, time.monotonic()
