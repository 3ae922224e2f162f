"""The four preset arms, a stand-in for the hardware, and an inspector that shares no code with the gate."""

from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from rig_nodes.control.teleop import Teleop
from rig_nodes.formats.arms import load_arm
from support.data import require, shared_file
from support.oracles import Pinocchio

PRESETS = ["jaco", "gen3", "ur5", "panda"]
SHARED = {"ur5": "robots/ur5/ur5_robot.urdf", "panda": "robots/panda/panda.urdf"}
STEP = 0.01


def urdf_of(preset):
    if preset == "gen3":
        return Path(__file__).with_name("gen3.urdf.xacro")
    return shared_file(SHARED[preset]) if preset in SHARED else ""


@cache
def preset_arm(preset):
    return load_arm(preset, urdf_of(preset))


class Bench:
    """A Teleop wired to an arm that does as it is told, and wraps its continuous joints as a Gen3 does.

    `sent` lists (time, the arm's positions and velocities at that time, command, the measured pose).
    """

    def __init__(self, arm, q=None, **options):
        self.arm, self.teleop = arm, Teleop(arm, **options)
        self.now, self.sent, self.fingers = 0.0, [], []
        self.pose = np.array([0.3, -0.2, 1.1, 0, 0, 0, 1.0])
        self.grip = self.trigger = 0.0
        self.names = [*arm.joint_names, *(arm.gripper.joints if arm.gripper else ())]
        self.opening = [arm.gripper.open] * len(arm.gripper.joints) if arm.gripper else []
        self.rest_at(arm.home if q is None else q)

    def rest_at(self, q):
        self._knots = [(-np.inf, np.array(q, float), np.zeros(len(q)))]

    def state(self):
        for (t0, q0, v0), (t1, q1, v1) in zip(self._knots, self._knots[1:], strict=False):
            if self.now < t1:
                span, t = t1 - t0, self.now - t0
                slope = (q1 - q0) / span
                second, third = (3 * slope - 2 * v0 - v1) / span, (v0 + v1 - 2 * slope) / span**2
                return q0 + t * (v0 + t * (second + t * third)), v0 + t * (2 * second + 3 * t * third)
        return self._knots[-1][1:]

    def wrapped(self, q):
        return np.where(self.arm.endless, (q + np.pi) % (2 * np.pi) - np.pi, q)

    def report(self, q=None):
        self.measured = self.wrapped(self.state()[0] if q is None else q)
        self.teleop.joint_state(self.now, self.now + 5.0, self.names, np.append(self.measured, self.opening))

    def command(self):
        command, fingers = self.teleop.step(self.now)
        if fingers is not None:
            self.opening = fingers.positions[0]
            self.fingers.append((self.now, self.opening))
        if command is not None:
            q, v = self.state()
            q = q + 2 * np.pi * np.rint((command.positions[0] - q) / (2 * np.pi)) * self.arm.endless
            self.sent.append((self.now, q, v, command, self.measured))
            points = zip(
                self.now + np.array(command.times), command.positions, command.velocities, strict=True
            )
            self._knots = [(self.now, q, v), *points]
            if command.times == (0.0,):
                self.rest_at(command.positions[0])
        return command

    def step(self, seconds=STEP, states=True, hand=True, controller=True):
        self.now += seconds
        if states:
            self.report()
        if controller:
            self.teleop.controller(self.now, self.now - 100.0, self.grip, self.trigger)
        if hand:
            self.teleop.hand(self.now, self.now - 100.0, self.pose.copy())
        return self.command()

    def run(self, seconds, velocity=(0, 0, 0), spin=(0, 0, 0), **streams):
        turn = Rotation.from_rotvec(np.multiply(spin, STEP))
        for _ in range(round(seconds / STEP)):
            self.pose[:3] += np.multiply(velocity, STEP)
            if any(spin):
                self.pose[3:] = (turn * Rotation.from_quat(self.pose[3:])).as_quat()
            self.step(**streams)

    def engage(self):
        self.run(0.2)
        self.teleop.enable(self.now)
        self.run(0.05)
        self.grip = 1.0
        self.run(0.05)
        assert self.teleop.mode == "following", self.teleop.state
        return self


class Inspector:
    """Judges commands by SciPy's splines, Pinocchio's kinematics and plain geometry."""

    def __init__(self, arm, text):
        self.arm, self.oracle = arm, Pinocchio(text, arm.skeleton)
        model, pin = self.oracle.model, require("pinocchio")
        self._joints = [model.joints[model.getJointId(name)] for name in arm.joint_names]
        self._neutral = pin.neutral(model)
        self._frames = [self.oracle.frame(arm.skeleton.link_names[i]) for i in arm.links]
        self._frames = [self.oracle.frame(arm.base), *self._frames, self.oracle.frame(arm.tool)]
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

    def poses(self, qs):
        """Return the poses of the base, each joint's link and the tool, in the base's frame."""
        theirs = np.tile(self._neutral, (len(qs), 1))
        for joint, q in zip(self._joints, qs.T, strict=True):
            values = np.column_stack([np.cos(q), np.sin(q)]) if joint.nq == 2 else q[:, None]
            theirs[:, joint.idx_q : joint.idx_q + joint.nq] = values
        oracle, poses = self.oracle, []
        placements = oracle.data.oMf
        for q in theirs:
            oracle.pin.framesForwardKinematics(oracle.model, oracle.data, q)
            poses.append([placements[frame].homogeneous for frame in self._frames])
        return np.linalg.inv(poses[0][0]) @ np.array(poses)

    def clearances(self, qs, everything=False):
        limits, poses = self.arm.limits, self.poses(qs)
        tool, ends = poses[:, -1, :3, 3], (poses[:, self._bodies] @ self._ends)[:, :, :3].swapaxes(2, 3)
        # Spheres around the capsules settle the pairs that are far apart.
        centers, reaches = ends.mean(2), np.linalg.norm(ends[0, :, 1] - ends[0, :, 0], axis=1) / 2
        squares, (i, k) = centers @ centers.swapaxes(1, 2), self._pairs.T
        distances = (
            np.sqrt(squares[:, i, i] + squares[:, k, k] - 2 * squares[:, i, k]) - reaches[i] - reaches[k]
        )
        pose, pair = np.nonzero(distances < self._radii[i] + self._radii[k] + limits.margin + 0.011)
        distances[pose, pair] = segment_distances(ends[pose, i[pair]], ends[pose, k[pair]])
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
                room[name] = min(room.get(name, np.inf), values.min())
        assert all(value > -1e-5 for value in room.values()), room
        return room


def can_meet(arm, first, second):
    return abs(first - second) > 1 and frozenset((first, second)) not in arm.limits.never_meet


def segment_distances(a, b):
    """Return the distances between (..., 2, 3) segments: the least of end to segment and line to line."""

    def dot(x, y):
        return np.einsum("...i,...i", x, y)

    best = np.inf
    for points, segment in (a, b), (b, a):
        along = segment[..., 1, :] - segment[..., 0, :]
        for end in range(2):
            offset = points[..., end, :] - segment[..., 0, :]
            offset = offset - (dot(offset, along) / (dot(along, along) + 1e-30)).clip(0, 1)[..., None] * along
            best = np.minimum(best, dot(offset, offset))
    u, w, gap = a[..., 1, :] - a[..., 0, :], b[..., 1, :] - b[..., 0, :], b[..., 0, :] - a[..., 0, :]
    normal = np.cross(u, w)
    area = dot(normal, normal) + 1e-30
    s, t = dot(np.cross(gap, w), normal) / area, dot(np.cross(gap, u), normal) / area
    crossing = (s > 0) & (s < 1) & (t > 0) & (t < 1)
    return np.sqrt(np.where(crossing, np.minimum(best, dot(gap, normal) ** 2 / area), best))
