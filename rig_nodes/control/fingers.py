"""An arm's gripper. A closure runs from 0 (open) to 1 (closed), and never changes faster than it may."""

import math

import numpy as np

from rig_nodes.control.arm import Gripper
from rig_nodes.control.gate import LEAD, Command

_CAUGHT_UP = 0.1
_UNNOTICED = 1e-3
_SETTLING_TIME, _DISTURBED = 1.0, 0.05  # fingers that move this far, this many s after a command, were moved


class GripperServo:
    """Each command moves every finger evenly for LEAD, and they stay where it ends.

    Each finger starts from its last command, or from where it was measured if something else has moved it.
    """

    def __init__(self, gripper: Gripper) -> None:
        self._gripper = gripper
        self._measured: np.ndarray | None = None
        self._goal: np.ndarray | None = None  # None until the fingers are asked to move
        self._start = self._end = self._settled = np.zeros(len(gripper.joints))
        self._began = -math.inf
        self._lead: float | None = None  # of the operator's input over the goal, while it has not taken over
        self._taken_over = self._gloved = False

    def measure(self, now: float, positions: np.ndarray) -> None:
        self._measured = (positions - self._gripper.open) / (self._gripper.closed - self._gripper.open)
        if self._goal is None or now - self._began < _SETTLING_TIME:
            self._settled = self._measured
        elif np.abs(self._measured - self._settled).max() > _DISTURBED:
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
        if np.abs(self._goal - (self._start if streaming else self._end)).max() < _UNNOTICED:
            return None
        gripper, reach = self._gripper, LEAD / self._gripper.seconds
        self._start = self._start + (self._end - self._start) * min(max(elapsed / LEAD, 0.0), 1.0)
        self._end, self._began = self._start + (self._goal - self._start).clip(-reach, reach), now
        positions = gripper.open + (self._start if streaming else self._end) * (gripper.closed - gripper.open)
        return Command(
            (0.0 if streaming else LEAD,), positions[None], np.zeros((1, 0))
        )  # no velocities: linear

    def _present(self) -> float | None:
        closures = self._measured if self._goal is None else self._goal
        return None if closures is None else float(closures.clip(0, 1).mean())

    def _head_for(self, closure: float) -> None:
        if self._goal is None and self._measured is not None:
            self._start = self._end = self._measured
        self._goal = np.full(len(self._end), closure)
