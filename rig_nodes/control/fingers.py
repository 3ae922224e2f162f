"""An arm's gripper. A closure runs from 0 (open) to 1 (closed), and never changes faster than it may."""

import math
import operator

import numpy as np

from rig_nodes.control.arm import Gripper
from rig_nodes.control.gate import LEAD, Command

_CAUGHT_UP = 0.1
_UNNOTICED = 1e-3
_SETTLING_TIME, _DISTURBED = 1.0, 0.05  # fingers that move this far, this many s after a command, were moved
_NO_VELOCITIES = np.zeros((1, 0))  # a controller then joins the points by lines


class GripperServo:
    """Each command moves every finger evenly for LEAD, and they stay where it ends.

    Each finger starts from its last command, or from where it was measured if something else has moved it.
    """

    def __init__(self, gripper: Gripper) -> None:
        self._gripper = gripper
        # Closures are lists: for so few numbers, NumPy's calls would cost more than the arm's servo.
        self._measured: list[float] | None = None
        self._goal: list[float] | None = None  # None until the fingers are asked to move
        self._start = self._end = self._settled = [0.0] * len(gripper.joints)
        self._began = -math.inf
        self._lead: float | None = None  # of the operator's input over the goal, while it has not taken over
        self._taken_over = self._gloved = False

    def measure(self, now: float, positions: np.ndarray) -> None:
        opened, closed = self._gripper.open, self._gripper.closed
        self._measured = [(position - opened) / (closed - opened) for position in positions.tolist()]
        if self._goal is None or now - self._began < _SETTLING_TIME:
            self._settled = self._measured
        elif _farthest(self._measured, self._settled) > _DISTURBED:
            self._goal, self._lead, self._taken_over = None, None, False

    def hold(self) -> None:
        self._lead, self._taken_over = None, False
        if self._goal is not None:
            self._goal = self._end

    def follow(self, trigger: float, glove: float | None) -> None:
        """Follow the glove, or else the trigger, once it has met the fingers.

        So neither engaging nor losing the glove drops what they hold.
        """
        if self._gloved != (glove is not None):
            self._gloved, self._lead, self._taken_over = glove is not None, None, False
        closure = trigger if glove is None else glove
        if not self._taken_over and (present := self._present()) is not None:
            lead = closure - present
            self._taken_over = abs(lead) < _CAUGHT_UP or (self._lead is not None and lead * self._lead < 0)
            self._lead = lead
        if self._taken_over:
            self._head_for(closure)

    def toggle(self) -> None:
        if (present := self._present()) is not None:
            self._lead, self._taken_over = None, False
            self._head_for(0.0 if present > 0.3 else 1.0)

    def step(self, now: float, streaming: bool) -> Command | None:
        """Return the joints' positions LEAD from now, or if `streaming` now. None means nothing new."""
        if self._goal is None:
            return None
        elapsed = now - self._began
        if streaming and elapsed > LEAD:  # the last position that was sent is where they are
            self._end = self._start
        if _farthest(self._goal, self._start if streaming else self._end) < _UNNOTICED:
            return None
        gripper, reach = self._gripper, LEAD / self._gripper.seconds
        share, self._began = min(max(elapsed / LEAD, 0.0), 1.0), now
        self._start = [a + (b - a) * share for a, b in zip(self._start, self._end, strict=True)]
        self._end = [a + min(max(b - a, -reach), reach) for a, b in zip(self._start, self._goal, strict=True)]
        time, closures = (0.0, self._start) if streaming else (LEAD, self._end)
        positions = [gripper.open + closure * (gripper.closed - gripper.open) for closure in closures]
        return Command((time,), np.array([positions]), _NO_VELOCITIES)

    def _present(self) -> float | None:
        closures = self._measured if self._goal is None else self._goal
        return None if closures is None else sum(min(max(k, 0.0), 1.0) for k in closures) / len(closures)

    def _head_for(self, closure: float) -> None:
        if self._goal is None and self._measured is not None:
            self._start = self._end = self._measured
        self._goal = [closure] * len(self._end)


def _farthest(a: list[float], b: list[float]) -> float:
    return max(map(abs, map(operator.sub, a, b)))
