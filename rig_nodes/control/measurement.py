"""What an arm reports of itself: its joints by name, how fresh they are, and whether it stands still."""

import math
from collections.abc import Sequence

import numpy as np

from rig_nodes.control.arm import ENDLESS, Arm
from rig_nodes.control.freshness import Freshness
from rig_nodes.model.compiled import kernel
from rig_nodes.model.errors import InputError

_TIMEOUT = 0.1  # s
_STILL, _STILL_TIME = 0.003, 0.1  # rad or m, within which the joints stay for this many seconds
_LARGEST = 1e5  # rad or m
_BEYOND_RANGE = 0.02  # rad or m by which a joint may exceed its range


@kernel
def worst_error(
    joints: np.ndarray, a: np.ndarray, b: np.ndarray, allowed: np.ndarray
) -> tuple[int, float, bool]:
    """Compare two poses, continuous joints the short way round.

    Return the joint that uses most of what it is allowed, that share, and whether any is on another turn.
    """
    worst, most, turned = 0, 0.0, False
    for j in range(len(a)):
        error = a[j] - b[j]
        if joints[j, ENDLESS] and abs(error) > math.pi:
            error, turned = error - math.tau * np.rint(error / math.tau), True
        if abs(error) > most * allowed[j]:
            worst, most = j, abs(error) / allowed[j]
    return worst, most, turned


class Measurement:
    """`q` is the newest pose. Joints that are not the arm's or the gripper's are ignored."""

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self.q = arm.home.copy()
        self.freshness = Freshness(_TIMEOUT)
        self._names: Sequence[str] = ()
        self._places = self._finger_places = np.zeros(0, int)
        self._resting_pose, self._resting_since = self.q, math.inf
        self._tolerance = np.full(len(self.q), _STILL)

    def read(
        self, now: float, stamp: float, names: Sequence[str], positions: np.ndarray
    ) -> tuple[bool, np.ndarray]:
        """Take a joint state. Return whether it is news of the arm, and the fingers' positions."""
        if positions.shape != (len(names),):
            raise InputError(f"{len(names)} names but {positions.size} positions")
        if names != self._names:
            self._learn(names)
        q, fingers = positions[self._places], positions[self._finger_places]
        if not sum(map(abs, q.tolist() + fingers.tolist())) < _LARGEST:
            raise InputError("a position is NaN, infinite or absurdly large")
        if not len(q) or not self.freshness.note(now, stamp):
            return False, fingers
        self.q = q
        moved = worst_error(self._arm.joints, q, self._resting_pose, self._tolerance)[1] > 1
        if moved or self.freshness.steady_since == now:
            self._resting_pose, self._resting_since = q, now
        return True, fingers

    @property
    def is_still(self) -> bool:
        return self.freshness.seen_at - self._resting_since >= _STILL_TIME

    def out_of_range(self) -> str:
        """Describe a joint that lies outside the URDF's range, if one does."""
        arm, q = self._arm, self.q
        excess = np.maximum(arm.lower - q, q - arm.upper)
        j = int(excess.argmax())
        if excess[j] <= _BEYOND_RANGE:
            return ""
        limits = f"{arm.lower[j]:.3f} to {arm.upper[j]:.3f}"
        return f"{arm.joint_names[j]} at {q[j]:.3f}, outside its range of {limits}"

    def _learn(self, names: Sequence[str]) -> None:
        places = {name: i for i, name in enumerate(names)}
        if len(places) != len(names):
            raise InputError("a joint is named twice")
        missing = [name for name in self._arm.joint_names if name not in places]
        if 0 < len(missing) < len(self._arm.joint_names):
            raise InputError(f"{', '.join(missing)} missing; one message must hold all of the arm's joints")
        fingers = self._arm.gripper.joints if self._arm.gripper else ()
        self._places = np.array([places[name] for name in self._arm.joint_names if name in places], int)
        self._finger_places = np.array([places[name] for name in fingers if places.keys() >= {*fingers}], int)
        self._names = list(names)
