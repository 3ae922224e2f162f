"""From a hand to an arm's commands: when to follow, when to hold, and when to stay stopped."""

import math
from collections.abc import Sequence

import numpy as np

from rig_nodes.control.arm import Arm
from rig_nodes.control.clutch import Clutch
from rig_nodes.control.fingers import GripperServo
from rig_nodes.control.freshness import Freshness
from rig_nodes.control.gate import END, PASSED, Command, Gate
from rig_nodes.control.measurement import Measurement, worst_error
from rig_nodes.control.servo import Servo
from rig_nodes.model.errors import InputError

DISABLED, HOLDING, FOLLOWING, STOPPED = "disabled", "holding", "following", "stopped"

# Seconds.
TRACKER_TIMEOUT = 0.06
_CONTROLLER_TIMEOUT, _GLOVE_TIMEOUT, _DRAG_TIMEOUT = 0.15, 0.25, 0.35
_STEADY_TIME = 0.1  # of unbroken tracking before a hand is followed
_LONG_HOLD = 1.0  # after which the grip must be pressed anew
_SETTLING_TIME = 0.3  # after a plan's end, during which the arm is still taken to be on it
_STREAM_STALL = 0.03  # between streamed positions, after which the arm has stopped at the last one

_GRIP_ON, _GRIP_OFF = 0.6, 0.4
_SAG = 0.01  # rad or m. A resting arm this near to its last command goes on from that, or it would creep.
_BELIEVABLE = 3.0  # following errors between set point and arm; beyond them the measurement is in doubt


class Teleop:
    """Feed it inputs as they come, and call `step` after each hand sample and at least every 20 ms.

    Times are seconds: `now` on one steady clock, and each `stamp` on its sender's. With `streaming`, the arm
    takes bare positions, so each command is the plan's one point for now. A wrong input raises InputError
    and changes nothing.
    """

    def __init__(self, arm: Arm, scale: float = 1.0, streaming: bool = False) -> None:
        self.arm, self._streaming = arm, streaming
        self.mode, self.reason = DISABLED, ""
        self.gate, self.measurement = Gate(arm), Measurement(arm)
        self.clutch, self._servo = Clutch(arm.world_from_base, scale), Servo(arm)
        self.gripper = GripperServo(arm.gripper) if arm.gripper else None
        self._hand, self._controller = Freshness(TRACKER_TIMEOUT), Freshness(_CONTROLLER_TIMEOUT)
        self._glove, self._pointer = Freshness(_GLOVE_TIMEOUT), Freshness(_DRAG_TIMEOUT)
        self._streams = self._hand, self._controller, self._glove, self._pointer, self.measurement.freshness
        self._gripping = self._grip_is_new = False
        self._trigger = self._curl = 0.0
        self._drag_point: np.ndarray | None = None
        self._followed_at = self._now = self._stepped_at = -math.inf
        self._on_plan = self._anchored = False  # the arm is known to be on the gate's plan; it ever was
        self._braking, self._pushing = True, False
        self._pressed_stops: set[str] = set()
        self._still, self._sag = np.zeros(len(arm.links)), np.full(len(arm.links), _SAG)
        self._sent = arm.home.copy()

    @property
    def state(self) -> str:
        return f"{self.mode}: {self.reason}" if self.reason else self.mode

    def enable(self, now: float) -> None:
        self._tick(now)
        if self.mode == STOPPED:
            raise InputError(f"stopped by {self.reason}; reset first")
        if self.mode != DISABLED:
            return
        for stream in self._streams:
            stream.recalibrate()
        if not self.measurement.freshness.is_fresh(now):
            raise InputError(f"no fresh joint states name {', '.join(self.arm.joint_names)}; start the arm")
        if fault := self.measurement.out_of_range():
            raise InputError(f"{fault}; check that the URDF is this arm's")
        self._grip_is_new = self._on_plan = False
        self._leave(HOLDING, "the clutch is released")

    def disable(self) -> None:
        if self.mode != STOPPED:
            self._leave(DISABLED, "")

    def stop(self, reason: str = "the emergency stop") -> None:
        """Brake, and stay stopped until `reset`."""
        if self.mode != STOPPED:
            self._leave(STOPPED, reason)

    def stop_switch(self, name: str, pressed: bool) -> None:
        """Take the state of a switch that stops the arm, and bars a reset while it is pressed."""
        if pressed:
            self._pressed_stops.add(name)
            self.stop(name)
        else:
            self._pressed_stops.discard(name)

    def reset(self) -> None:
        """Clear a stop. The arm is then disabled."""
        if self._pressed_stops:
            raise InputError(f"{min(self._pressed_stops)} is still pressed; release it first")
        if self.mode == STOPPED:
            self._leave(DISABLED, "")

    def joint_state(self, now: float, stamp: float, names: Sequence[str], positions: np.ndarray) -> None:
        self._tick(now)
        is_news, fingers = self.measurement.read(now, stamp, names, positions)
        if self.gripper and len(fingers):
            self.gripper.measure(now, fingers)
        if not is_news:
            return
        arm, gate, q = self.arm, self.gate, self.measurement.q
        gate.advance(now)
        joint, share, turned = worst_error(arm.joints, q, gate.q, arm.limits.following_error)
        if turned:
            turns = math.tau * np.rint((q - gate.q) / math.tau) * arm.endless
            gate.turn(turns)
            self._sent += turns
        if share > 1 and self._is_on_plan(now):
            error = share * arm.limits.following_error[joint]
            self.stop(f"a following error of {error:.2f} in {arm.joint_names[joint]}")

    def hand(self, now: float, stamp: float, pose: np.ndarray) -> None:
        """Take the hand's (7,) position and quaternion in `world`."""
        self._tick(now)
        if pose.shape != (7,) or not (
            math.hypot(*(p := pose.tolist())) < 1e6 and 0.5 < math.hypot(*p[3:]) < 2
        ):
            raise InputError("the hand's pose is not a finite position and a unit quaternion")
        if not self._hand.note(now, stamp) or self._drag_point is not None:
            return
        seconds = min(self._hand.interval, TRACKER_TIMEOUT)
        if not self.clutch.follow(pose.astype(float), seconds, self._servo.poses):
            self._hand.steady_since = now

    def controller(self, now: float, stamp: float, grip: float, trigger: float) -> None:
        self._tick(now)
        if not math.isfinite(grip + trigger):
            raise InputError("the grip or the trigger is not finite")
        if grip < _GRIP_OFF:  # letting go counts however old it is
            self._gripping = False
        if self._controller.note(now, stamp):
            self._gripping |= grip > _GRIP_ON
            self._grip_is_new |= grip < _GRIP_OFF
            self._trigger = min(max(trigger, 0.0), 1.0)

    def glove(self, now: float, stamp: float, curl: float) -> None:
        """Take how far the hand is closed, from 0 to 1. While it is fresh, it overrules the trigger."""
        self._tick(now)
        if not math.isfinite(curl):
            raise InputError("the glove's curl is not finite")
        if self._glove.note(now, stamp):
            self._curl = min(max(curl, 0.0), 1.0)

    def drag(self, now: float, stamp: float, point: np.ndarray | None, begin: bool = False) -> None:
        """Begin, continue or (with None) end a drag of the target by a (3,) point in `world`."""
        self._tick(now)
        if point is not None and not np.abs(point).max() < 1e3:
            raise InputError("the pointer's position is not finite, or absurdly far")
        is_news = self._pointer.note(now, stamp) or point is None
        if self.mode in (DISABLED, STOPPED) or not is_news or (self._drag_point is None and not begin):
            return
        if begin or point is None or self._pointer.steady_since == now:
            self._grip_is_new = False
            self._leave(HOLDING, "the clutch is released")
        elif self.mode == FOLLOWING:
            self.clutch.shift(point - self._drag_point)
        if begin or self._drag_point is not None:
            self._drag_point = point

    def toggle_gripper(self) -> None:
        if self.gripper and self.mode == HOLDING:
            self.gripper.toggle()

    def step(self, now: float) -> tuple[Command | None, Command | None]:
        """Return what to send to the arm and to the gripper. None means that nothing need be sent."""
        self._tick(now)
        gate, last_step, self._stepped_at = self.gate, self._stepped_at, now
        if self._streaming and now - last_step > _STREAM_STALL and last_step < gate.rests_at:
            gate.anchor(self._sent, last_step)
            self._on_plan = False
            if self.mode == FOLLOWING:
                self._leave(HOLDING, "the commands came late")
        gate.advance(now)
        if (easing := self._stop_pushing(now)) and not self._streaming:
            return easing, None
        if self.mode in (HOLDING, FOLLOWING):
            self._decide(now)

        is_new = False
        if self.mode == FOLLOWING:
            in_the_way = self._servo.aim(gate.q, self.clutch.target, self.clutch.twist)
            verdict = gate.submit(self._servo.velocity)
            is_new, self._braking = verdict == PASSED, False
            limit = in_the_way if is_new else verdict
            self.reason = "" if limit == PASSED else f"limited by {gate.explain(limit)}"
            if self.gripper and self._drag_point is None:
                self.gripper.follow(self._trigger, self._curl if self._glove.is_fresh(now) else None)
        if not (is_new or self._braking) and now < gate.rests_at and gate.velocity.any():
            is_new = self._braking = gate.submit(self._still) == PASSED

        fingers = None
        if self.gripper and self.mode in (HOLDING, FOLLOWING):
            fingers = self.gripper.step(now, self._streaming)
        if self._streaming and (is_new or last_step < gate.rests_at):
            self._sent = gate.q.copy()
            return Command((0.0,), gate.q[None].copy(), gate.velocity[None].copy()), fingers
        return gate.trajectory() if is_new else None, fingers

    def target(self) -> np.ndarray:
        """Return world_from_target, (4, 4). Unless the arm is following, that is where its tool is."""
        is_led = self.mode == FOLLOWING
        return self.arm.world_from_base @ (
            self.clutch.target[0] if is_led else self.arm.tool_pose(self.measurement.q)
        )

    def retract(self) -> None:
        """Say that the trajectory of the last step was not sent."""
        self.gate.retract()
        self._braking = False

    def _tick(self, now: float) -> None:
        if not now >= self._now:
            self.gate.anchor(self.gate.plan[END])
            self._on_plan = self._anchored = False
            self._stepped_at = self._followed_at = -math.inf
            for stream in self._streams:
                stream.forget()
            if self.mode != DISABLED:
                self.stop("a jump of the clock")
        self._now = now

    def _is_on_plan(self, now: float) -> bool:
        return self._on_plan and (self.mode == FOLLOWING or now < self.gate.rests_at + _SETTLING_TIME)

    def _decide(self, now: float) -> None:
        states = self.measurement.freshness
        if not states.is_fresh(now) or states.steady_since > self._followed_at:
            self._on_plan = False  # commands may have been lost too
            if self.gripper and not states.is_fresh(now):
                self.gripper.hold()
        reason = self._why_hold(now)
        if reason and self.mode == FOLLOWING:
            self._leave(HOLDING, reason)
        elif reason:
            self.reason = reason
        elif self.mode == FOLLOWING or self._engage(now):
            self._followed_at = now

    def _why_hold(self, now: float) -> str:
        if not self.measurement.freshness.is_fresh(now):
            fault = "the joint states are stale"
        elif self._drag_point is not None:
            fault = "" if self._pointer.is_fresh(now) else "the pointer is stale"
        elif not self._gripping:
            return "the clutch is released"
        elif not self._hand.is_fresh(now):
            fault = "the trackers are stale"
        elif not self._controller.is_fresh(now):
            fault = "the controllers are stale"
        elif now - self._hand.steady_since < _STEADY_TIME:
            fault = "the tracking is unsteady"
        elif not self._grip_is_new:
            return "release the grip, then press it"
        else:
            fault = ""
        if fault:
            self._drag_point = None
            self._grip_is_new &= not self._gripping or now - self._followed_at < _LONG_HOLD
            return fault
        is_at_rest = self.mode != FOLLOWING and now >= self.gate.rests_at and self.measurement.is_still
        return "" if is_at_rest or self._is_on_plan(now) else "the arm is not yet at rest"

    def _engage(self, now: float) -> bool:
        gate, q = self.gate, self.measurement.q
        if not self._is_on_plan(now):
            if fault := self.measurement.out_of_range():
                self.stop(fault)
                return False
            if not self._anchored or worst_error(self.arm.joints, q, gate.q, self._sag)[1] > 1:
                gate.anchor(q)
                gate.advance(now)
        self._on_plan = self._anchored = self._pushing = True
        self.clutch.engage(self.arm.tool_pose(gate.plan[END]))
        self.mode = FOLLOWING
        return True

    def _stop_pushing(self, now: float) -> Command | None:
        """Once a motion has ended short of its set point, as against an obstacle, bring that to the arm."""
        gate, measurement, states = self.gate, self.measurement, self.measurement.freshness
        if (
            not gate.rests_at < now < gate.rests_at + _LONG_HOLD
            or self.mode == FOLLOWING
            or not self._pushing
        ):
            return None
        if not (states.is_fresh(now) and states.steady_since <= self._followed_at and measurement.is_still):
            return None
        self._pushing = worst_error(self.arm.joints, measurement.q, gate.q, self._sag)[1] > 1
        share = worst_error(self.arm.joints, measurement.q, gate.q, self.arm.limits.following_error)[1]
        if not self._pushing or share > _BELIEVABLE or measurement.out_of_range():
            return None
        self._on_plan, self._pushing = False, self._streaming  # a stream that stalls begins again
        return gate.ease_to(measurement.q)

    def _leave(self, mode: str, reason: str) -> None:
        self.mode, self.reason, self._drag_point = mode, reason, None
        if self.gripper:
            self.gripper.hold()
