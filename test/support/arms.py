"""The four preset arms, and a stand-in for the hardware."""

import math
from functools import cache
from pathlib import Path

import numpy as np
from numba import njit
from scipy.spatial.transform import Rotation

from rig_nodes.control.teleop import Teleop
from rig_nodes.formats.arms import load_arm
from support.data import shared_file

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
        self._times, self._knots = (-math.inf,) * 3, np.array([[q, np.zeros(len(q))]] * 3, float)

    def state(self):
        """Return the arm's positions and velocities, (2, joints)."""
        return _on_spline(self._times, self._knots, self.now)

    def wrapped(self, q):
        return _wrapped(np.array(q, float), self.arm.endless)

    def report(self, q=None):
        self.measured = _wrapped(self.state()[0] if q is None else q.copy(), self.arm.endless)
        positions = np.concatenate([self.measured, self.opening])
        self.teleop.joint_state(self.now, self.now + 5.0, self.names, positions)

    def command(self):
        now = self.now
        command, fingers = self.teleop.step(now)
        if fingers is not None:
            self.opening = fingers.positions[0]
            self.fingers.append((now, self.opening))
        if command is not None:
            times, positions, velocities = command
            self._knots = knots = _join(self.state(), positions, velocities, self.arm.endless)
            self._times = now, now + times[0], now + times[-1]
            self.sent.append((now, knots[0, 0], knots[0, 1], command, self.measured))
            if times == (0.0,):
                self.rest_at(positions[0])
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


@njit(cache=True)
def _on_spline(times, knots, now):
    """Return the state on the cubics through (3, 2, joints) positions and velocities."""
    state = knots[2].copy()
    if now < times[2]:
        i = 0 if now < times[1] else 1
        span, t = times[i + 1] - times[i], now - times[i]
        for j in range(state.shape[1]):
            q0, v0, v1 = knots[i, 0, j], knots[i, 1, j], knots[i + 1, 1, j]
            slope = (knots[i + 1, 0, j] - q0) / span
            second, third = (3 * slope - 2 * v0 - v1) / span, (v0 + v1 - 2 * slope) / span**2
            state[0, j] = q0 + t * (v0 + t * (second + t * third))
            state[1, j] = v0 + t * (2 * second + 3 * t * third)
    return state


@njit(cache=True)
def _join(state, positions, velocities, endless):
    """Return the knots from a state, brought to the command's turn, through its one or two points."""
    knots = np.empty((3, 2, len(endless)))
    for j in range(len(endless)):
        turns = np.rint((positions[0, j] - state[0, j]) / math.tau) * endless[j]
        knots[0, 0, j], knots[0, 1, j] = state[0, j] + math.tau * turns, state[1, j]
        knots[1, 0, j], knots[1, 1, j] = positions[0, j], velocities[0, j]
        knots[2, 0, j], knots[2, 1, j] = positions[-1, j], velocities[-1, j]
    return knots


@njit(cache=True)
def _wrapped(q, endless):
    for j in range(len(q)):
        if endless[j]:
            q[j] = (q[j] + math.pi) % math.tau - math.pi
    return q
