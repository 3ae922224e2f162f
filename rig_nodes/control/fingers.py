"""An arm's gripper, as one number from 0 (open) to 1 (closed) that never changes faster than it may."""

import math

import numpy as np

from rig_nodes.control.arm import Gripper
from rig_nodes.control.gate import LEAD, Command

_CAUGHT_UP = 0.1
_UNNOTICED = 1e-3


class GripperServo:
    """Each command moves the fingers evenly for LEAD, and they stay where it ends."""

    def __init__(self, gripper: Gripper) -> None:
        self._gripper = gripper
        self.measured: float | None = None
        self.goal: float | None = None  # None until the fingers are first asked to move
        self._start = self._end = 0.0
        self._began = -math.inf
        self._lead: float | None = None  # of the operator's input over the goal, while it has not taken over
        self._taken_over = self._gloved = False

    def measure(self, positions: np.ndarray) -> None:
        gripper = self._gripper
        closure = (sum(positions.tolist()) / len(positions) - gripper.open) / (gripper.closed - gripper.open)
        self.measured = min(max(closure, 0.0), 1.0)

    def forget(self) -> None:
        """Start from the measured fingers again."""
        self.goal, self._lead, self._taken_over = None, None, False

    def hold(self) -> None:
        self._lead, self._taken_over = None, False
        if self.goal is not None:
            self.goal = self._end

    def follow(self, trigger: float, glove: float | None) -> None:
        """Follow the glove, or else the trigger, once it has met the fingers.

        So neither engaging nor losing the glove drops what they hold.
        """
        if self._gloved != (glove is not None):
            self._gloved, self._lead, self._taken_over = glove is not None, None, False
        closure = trigger if glove is None else glove
        if (present := self._present()) is None:
            return
        lead = closure - present
        self._taken_over |= abs(lead) < _CAUGHT_UP or (self._lead is not None and lead * self._lead < 0)
        self._lead = lead
        if self._taken_over:
            self._head_for(closure)

    def toggle(self) -> None:
        if (present := self._present()) is not None:
            self._lead, self._taken_over = None, False
            self._head_for(0.0 if present > 0.3 else 1.0)

    def step(self, now: float, streaming: bool) -> Command | None:
        """Return the joints' positions LEAD from now, or if `streaming` now. None means nothing new."""
        if self.goal is None:
            return None
        elapsed = now - self._began
        if streaming and elapsed > LEAD:  # the last position that was sent is where they are
            self._end = self._start
        closure = self._start + (self._end - self._start) * min(max(elapsed / LEAD, 0.0), 1.0)
        if abs(self.goal - (self._start if streaming else self._end)) < _UNNOTICED:
            return None
        reach = LEAD / self._gripper.seconds
        self._start, self._began = closure, now
        self._end = closure + min(max(self.goal - closure, -reach), reach)
        gripper, sent = self._gripper, self._start if streaming else self._end
        positions = np.full((1, len(gripper.joints)), gripper.open + sent * (gripper.closed - gripper.open))
        return Command((0.0 if streaming else LEAD,), positions, np.zeros((1, 0)))  # no velocities: linear

    def _present(self) -> float | None:
        return self.measured if self.goal is None else self.goal

    def _head_for(self, closure: float) -> None:
        if self.goal is None and self.measured is not None:
            self._start = self._end = self.measured
        self.goal = closure
