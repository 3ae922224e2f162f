"""An inspector of an arm's commands that shares no code with the gate."""

import math
from itertools import accumulate, combinations

import numpy as np
from numba import njit
from scipy.interpolate import CubicHermiteSpline

from support.data import require
from support.oracles import Pinocchio


class Inspector:
    """Judges commands by SciPy's splines, Pinocchio's kinematics and plain geometry."""

    def __init__(self, arm, text):
        self.arm, self.oracle = arm, Pinocchio(text, arm.skeleton)
        model, pin = self.oracle.model, require("pinocchio")
        self._joints = [model.joints[model.getJointId(name)] for name in arm.joint_names]
        self._neutral = pin.neutral(model)
        self._frames = [self.oracle.frame(arm.skeleton.link_names[i]) for i in arm.links]
        self._frames = [self.oracle.frame(arm.base), *self._frames, self.oracle.frame(arm.tool)]
        self._steps = self._fit_steps()
        home = self.poses(arm.home[None])[0]
        self._bodies = [capsule.body for capsule in arm.capsules]
        self._radii = np.array([capsule.radius for capsule in arm.capsules])
        ends = np.array([np.column_stack([capsule.ends, (1, 1)]).T for capsule in arm.capsules])
        self._ends = np.linalg.inv(home[self._bodies]) @ ends
        pairs = combinations(range(len(self._bodies)), 2)
        self._pairs = np.array([(i, k) for i, k in pairs if can_meet(arm, self._bodies[i], self._bodies[k])])
        at_home = self.clearances(arm.home[None], everything=True)
        apart = np.abs(np.diff(np.array(self._bodies)[self._pairs]))[:, 0]
        self._kept = {
            "table": (at_home["table"][0] > 0.01) | (np.repeat(self._bodies, 2) > 2),
            "self": (at_home["self"][0] > 0.01) | (apart > 3),
            "workspace": np.ones(6, bool),
        }

    def _fit_steps(self):
        """Return each frame in the one before it, as Pinocchio has it: linear in `_terms` of its joint."""
        qs = np.random.default_rng(0).uniform(-3, 3, (50, len(self._joints)))
        poses = self._ask_pinocchio(qs)
        steps = (np.linalg.inv(poses[:, :-1]) @ poses[:, 1:]).reshape(len(qs), -1, 16).swapaxes(0, 1)
        fitted = np.linalg.pinv(_terms(qs)) @ steps
        assert np.abs(_terms(qs) @ fitted - steps).max() < 1e-12
        return fitted

    def poses(self, qs):
        """Return the poses of the base, each joint's link and the tool, in the base's frame."""
        steps = (_terms(qs) @ self._steps).reshape(-1, len(qs), 4, 4)
        base = np.broadcast_to(np.eye(4), (len(qs), 4, 4))
        return np.stack(list(accumulate([base, *steps], np.matmul)), 1)

    def _ask_pinocchio(self, qs):
        theirs = np.tile(self._neutral, (len(qs), 1))
        for joint, q in zip(self._joints, qs.T, strict=True):
            values = np.column_stack([np.cos(q), np.sin(q)]) if joint.nq == 2 else q[:, None]
            theirs[:, joint.idx_q : joint.idx_q + joint.nq] = values
        oracle, poses = self.oracle, []
        placements = oracle.data.oMf
        for q in theirs:
            oracle.pin.framesForwardKinematics(oracle.model, oracle.data, q)
            poses.append([placements[frame].homogeneous for frame in self._frames])
        return np.array(poses)

    def clearances(self, qs, everything=False):
        limits, poses = self.arm.limits, self.poses(qs)
        tool, ends = poses[:, -1, :3, 3], (poses[:, self._bodies] @ self._ends)[:, :, :3].swapaxes(2, 3)
        distances = pair_distances(np.ascontiguousarray(ends), self._pairs)
        found = {
            "workspace": np.hstack([tool - limits.workspace[0], limits.workspace[1] - tool]),
            "table": (ends[..., 2] - self._radii[:, None]).reshape(len(qs), -1)
            - limits.table
            - limits.margin,
            "self": distances - self._radii[self._pairs].sum(1) - limits.margin,
        }
        return found if everything else {name: found[name][:, kept] for name, kept in self._kept.items()}

    def check(self, sent):
        """Assert that no trajectory breaks a rule, were it run to its end. Return the least room by kind."""
        arm, room = self.arm, {}
        times = np.array([command.times for *_, command, _ in sent])
        q = np.array([[start, *command.positions] for _, start, _, command, _ in sent])
        v = np.array([[speed, *command.velocities] for _, _, speed, command, _ in sent])
        assert np.isfinite([q, v]).all() and q.shape[2] == len(arm.joint_names)
        spans = np.diff(np.rint(times * 1e9), prepend=0) / 1e9
        assert (spans > 0).all() and (times[:, -1] < 0.16).all() and not v[:, -1].any()
        assert np.abs(q[:, 1] - [measured for *_, measured in sent]).max() < 1, "on another turn"

        # Each segment as the controller interpolates it, over a time from 0 to 1.
        spans = spans[..., None]
        spline = CubicHermiteSpline([0, 1], [q[:, :-1], q[:, 1:]], [v[:, :-1] * spans, v[:, 1:] * spans])
        rated = np.array([arm.skeleton.links[i].joint.velocity for i in arm.links])
        room["speed"] = room["joint"] = np.inf
        for share in np.linspace(0, 1, 9):
            path, speed = spline(share), np.abs(spline(share, 1) / spans)
            room["speed"] = min(room["speed"], (np.minimum(rated, arm.limits.speed) - speed).min())
            room["joint"] = min(room["joint"], (path - arm.lower).min(), (arm.upper - path).min())
        room["acceleration"] = (arm.limits.acceleration - np.abs(spline([0, 1], 2)) / spans**2).min()

        # Every point that a plan would end on, and a random one on each plan.
        rng = np.random.default_rng(0)
        shares, segments, plans = rng.random(len(q))[:, None], rng.integers(2, size=len(q)), np.arange(len(q))
        on_the_way = np.polyval(spline.c[:, 0, plans, segments], shares)
        for part in np.array_split(np.concatenate([q[:, -1], on_the_way]), len(q) // 500 + 1):
            for name, values in self.clearances(part).items():
                room[name] = np.minimum(room.get(name, np.inf), values.min())  # this one keeps a NaN
        assert all(value > -1e-5 for value in room.values()), room
        return room


def _terms(qs):
    """Return (joints + 1, poses, 4): 1, q, cos q and sin q. The last is for the tool, which has no joint."""
    q = np.vstack([qs.T, np.zeros(len(qs))])
    return np.stack([np.ones_like(q), q, np.cos(q), np.sin(q)], -1)


def can_meet(arm, first, second):
    return abs(first - second) > 1 and frozenset((first, second)) not in arm.limits.never_meet


@njit(cache=True)
def pair_distances(ends, pairs):
    """Return (poses, pairs) distances between (poses, segments, 2, 3) segments."""
    distances = np.empty((len(ends), len(pairs)))
    for pose in range(len(ends)):
        for pair in range(len(pairs)):
            i, k = pairs[pair, 0], pairs[pair, 1]
            a, b = _end(ends, pose, i, 0), _end(ends, pose, i, 1)
            c, d = _end(ends, pose, k, 0), _end(ends, pose, k, 1)
            to_ends = _to_segment(a, c, d), _to_segment(b, c, d), _to_segment(c, a, b), _to_segment(d, a, b)
            distances[pose, pair] = math.sqrt(min(min(to_ends), _between_lines(a, b, c, d)))
    return distances


@njit
def _to_segment(point, start, end):
    """Return the squared distance from a point to a segment."""
    along, offset = _minus(end, start), _minus(point, start)
    share = min(max(_dot(offset, along) / (_dot(along, along) + 1e-30), 0.0), 1.0)
    offset = _minus(offset, (share * along[0], share * along[1], share * along[2]))
    return _dot(offset, offset)


@njit
def _between_lines(a, b, c, d):
    """Return the squared distance between two segments if they are nearest between their ends."""
    u, w, gap = _minus(b, a), _minus(d, c), _minus(c, a)
    normal = _cross(u, w)
    area, s, t = _dot(normal, normal) + 1e-30, _dot(_cross(gap, w), normal), _dot(_cross(gap, u), normal)
    return _dot(gap, normal) ** 2 / area if 0 < s < area and 0 < t < area else math.inf


@njit
def _end(ends, pose, segment, end):
    return ends[pose, segment, end, 0], ends[pose, segment, end, 1], ends[pose, segment, end, 2]


@njit
def _minus(a, b):
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@njit
def _dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit
def _cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
