"""What ros2_control's joint_trajectory_controller and forward command controller do with their messages."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rig_nodes.model.errors import InputError, unknown_name

_FLOAT_EPSILON = 1.1920929e-07
_LARGEST = 1e5
_POWERS = np.arange(6.0)


@dataclass(frozen=True, eq=False)
class Point:
    """A JointTrajectoryPoint. An array that is not given is empty."""

    time: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    accelerations: Sequence[float] = ()
    effort: Sequence[float] = ()


class Controller:
    """The set point of some joints over time, as on Jazzy with `interpolate_from_desired_state`.

    A message that the real controller rejects raises InputError. So does a trajectory with numbers that are
    not finite, which the real one would hand to the motors.
    """

    def __init__(self, names: Sequence[str], endless: np.ndarray, q: np.ndarray) -> None:
        self._names, self._endless = list(names), endless
        self._segment = 0  # whose spline is at hand
        self.set_positions(q)

    def set_positions(self, positions: Sequence[float] | np.ndarray) -> None:
        q = np.array(positions, float)
        if q.shape != (len(self._names),):
            raise InputError(f"{q.size} positions for {len(self._names)} joints")
        _check_finite(q)
        self._follow([-math.inf], [q[None]])

    def set_trajectory(
        self, now: float, start: float | None, names: Sequence[str], points: list[Point]
    ) -> None:
        """Replace the running trajectory. `start` is its stamp, or None for a stamp of zero."""
        self._validate(names, points)
        if start is not None and start + points[-1].time < now:
            raise InputError("the trajectory ends in the past")
        order = slice(None) if names == self._names else [list(names).index(name) for name in self._names]
        states = []  # each is (1 to 3, joints): positions, then as many derivatives as are given
        for point in points:
            rows = [point.positions, point.velocities, point.accelerations]
            given = next((i for i, row in enumerate(rows) if not len(row)), len(rows))
            states.append(np.array(rows[:given], float)[:, order])
            _check_finite(states[-1])
        present = self.sample(now)
        turns = math.tau * np.rint((states[0][0] - present[0]) / math.tau) * self._endless
        present[0] += turns
        times = [(now if start is None else start) + point.time for point in points]
        if times[0] <= now:  # it is under way already, so the set point steps onto it
            self._follow(times, states)
        else:
            self._follow([now, *times], [present, *states])

    def sample(self, now: float) -> np.ndarray:
        """Return (3, joints): positions, velocities and accelerations."""
        i = bisect_right(self._times, now)
        if i in (0, len(self._times)):
            state = np.zeros((3, len(self._names)))
            state[0] = self._states[-1 if i else 0][0]
            return state
        span, time = self._times[i] - self._times[i - 1], now - self._times[i - 1]
        if i != self._segment:
            self._segment, self._coefficients = i, _spline(self._states[i - 1], self._states[i], span)
        return self._coefficients @ (time / span) ** _POWERS[: self._coefficients.shape[2]]

    def _follow(self, times: list[float], states: list[np.ndarray]) -> None:
        self._times, self._states, self._segment = times, states, 0

    def _validate(self, names: Sequence[str], points: list[Point]) -> None:
        for name in names:
            if name not in self._names:
                raise unknown_name("joint", name, self._names)
        if sorted(names) != sorted(self._names):
            raise InputError(f"it names {len(set(names))} joints of {len(self._names)}, or one twice")
        if not points:
            raise InputError("it has no points; an empty trajectory is no stop command")
        for i, point in enumerate(points):
            if len(point.effort):
                raise InputError(f"point {i} has efforts, and the controller commands positions")
            if len(point.positions) != len(names):
                raise InputError(f"point {i} has {len(point.positions)} positions for {len(names)} joints")
            if {len(point.velocities), len(point.accelerations)} - {0, len(names)}:
                raise InputError(
                    f"point {i} has velocities or accelerations for other than {len(names)} joints"
                )
            if i and point.time <= points[i - 1].time:
                raise InputError(f"the time of point {i} is not after that of the point before")
        if any(abs(velocity) > _FLOAT_EPSILON for velocity in points[-1].velocities):
            raise InputError("its last velocity is not zero")


def _check_finite(values: np.ndarray) -> None:
    if not np.abs(values).max() < _LARGEST:
        raise InputError("a value is NaN, infinite or absurdly large")


def _spline(start: np.ndarray, end: np.ndarray, span: float) -> np.ndarray:
    """Return (derivatives, joints, powers) of a segment between two states, over a time from 0 to 1."""
    given, scales = min(len(start), len(end)), span ** _POWERS[:3, None]
    ends = np.concatenate([start[:given] * scales[:given], end[:given] * scales[:given]])
    return ends.T @ _HERMITE[given] / scales[..., None]


def _hermite(given: int) -> np.ndarray:
    """Return (derivatives, conditions, powers) of the spline on 0..1 with `given` conditions at each end."""
    size = 2 * given
    derivatives = [np.linalg.matrix_power(np.diag(np.arange(1.0, size), 1), order) for order in range(3)]
    conditions = [end ** np.arange(size) @ each for end in (0.0, 1.0) for each in derivatives[:given]]
    return np.array([(each @ np.linalg.inv(conditions)).T for each in derivatives])


_HERMITE = {given: _hermite(given) for given in (1, 2, 3)}
