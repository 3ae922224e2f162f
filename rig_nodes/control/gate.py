"""The safety gate. An arm only ever follows a plan that was checked all the way to a standstill.

A plan changes the joints' velocities evenly during LEAD, then brakes them together. Each command replaces
the plan before it. If none comes, for whatever reason, the arm comes to rest on a clear path.
"""

import math
from typing import NamedTuple

import numpy as np

from rig_nodes.control.arm import ACCELERATION, LONGEST_BRAKING, LOWER, REACH, SPEED, UPPER, Arm
from rig_nodes.control.clearance import measure_clearances, place_points
from rig_nodes.model.compiled import kernel

LEAD = 0.04  # s
PAD = 0.002  # m of clearance at each pose that is looked at, and the most that can be lost between two
_SHORTEST_BRAKING = 0.01  # s
_MOST_POSES = 2000
_ROUNDING = 1e-9

# Rows of a plan: positions at its start, after LEAD and at rest, then the velocities there.
START, MIDDLE, END, START_VELOCITY, MIDDLE_VELOCITY, END_VELOCITY = range(6)

# Verdicts. One of zero or more is the index of a joint at its limit, or else the joint count plus a check's.
PASSED, NOT_FINITE, TOO_FAST = -1, -2, -3


class Command(NamedTuple):
    """Points at `times` from now, with (points, joints) positions and velocities. The last is at rest."""

    times: tuple[float, ...]
    positions: np.ndarray
    velocities: np.ndarray


@kernel
def _sample(plan: np.ndarray, braking: float, time: float, q: np.ndarray, velocity: np.ndarray) -> None:
    for j in range(len(q)):
        if time < LEAD:
            change = plan[MIDDLE_VELOCITY, j] - plan[START_VELOCITY, j]
            velocity[j] = plan[START_VELOCITY, j] + change * time / LEAD
            q[j] = plan[START, j] + 0.5 * time * (plan[START_VELOCITY, j] + velocity[j])
        else:
            left = max(LEAD + braking - time, 0.0)
            velocity[j] = plan[MIDDLE_VELOCITY, j] * left / braking
            q[j] = plan[END, j] - 0.5 * left * velocity[j]


@kernel
def _draft(
    joints: np.ndarray, q: np.ndarray, velocity: np.ndarray, wanted: np.ndarray, plan: np.ndarray
) -> float:
    """Fill a plan that comes as near to the wanted velocity as the joints allow. Return its braking time."""
    too_fast, too_sudden, braking = 1.0, 1.0, _SHORTEST_BRAKING
    for j in range(len(q)):
        too_fast = max(too_fast, abs(wanted[j]) / joints[j, SPEED])
    for j in range(len(q)):
        too_sudden = max(
            too_sudden, abs(wanted[j] / too_fast - velocity[j]) / (joints[j, ACCELERATION] * LEAD)
        )
    for j in range(len(q)):
        plan[START, j], plan[START_VELOCITY, j] = q[j], velocity[j]
        plan[MIDDLE_VELOCITY, j] = velocity[j] + (wanted[j] / too_fast - velocity[j]) / too_sudden
        braking = max(braking, abs(plan[MIDDLE_VELOCITY, j]) / joints[j, ACCELERATION])
    braking = math.ceil(braking * 1e6) / 1e6 if braking < 1.0 else braking  # exact in a message's nanoseconds
    for j in range(len(q)):
        plan[MIDDLE, j] = q[j] + 0.5 * LEAD * (velocity[j] + plan[MIDDLE_VELOCITY, j])
        plan[END, j], plan[END_VELOCITY, j] = plan[MIDDLE, j] + 0.5 * braking * plan[MIDDLE_VELOCITY, j], 0.0
    return braking


@kernel
def _judge_joints(joints: np.ndarray, plan: np.ndarray, braking: float) -> int:
    if not math.isfinite(plan.sum() + braking):
        return NOT_FINITE
    for j in range(len(joints)):
        first, second = plan[START_VELOCITY, j], plan[MIDDLE_VELOCITY, j]
        acceleration = max(abs(second - first) / LEAD, abs(second) / braking)
        if (
            max(abs(first), abs(second)) > joints[j, SPEED] + _ROUNDING
            or acceleration > joints[j, ACCELERATION] + _ROUNDING
            or braking > LONGEST_BRAKING + 1e-5
        ):
            return TOO_FAST
        start = turning = plan[START, j]
        if first * second < 0.0:
            turning += 0.5 * first * LEAD * first / (first - second)
        # A joint that was found beyond its limit may stay there or come back.
        if min(turning, plan[END, j]) < min(joints[j, LOWER], start):
            return j
        if max(turning, plan[END, j]) > max(joints[j, UPPER], start):
            return j
    return PASSED


@kernel
def _judge_path(
    joints: np.ndarray,
    chain: np.ndarray,
    points: np.ndarray,
    checks: np.ndarray,
    plan: np.ndarray,
    braking: float,
    floors: np.ndarray,
    raised: np.ndarray,
) -> int:
    """Walk along a plan in strides so short that no point can cross its clearance unseen.

    Each clearance must stay above its floor. That is PAD, or the best that the arm has had since it was
    found with less. `raised` is filled with the floors that hold from this plan on.
    """
    count = len(joints)
    q, velocity, clearances = np.empty(count), np.empty(count), np.empty(len(checks))
    poses, placed = np.empty((len(chain), 4, 4)), np.empty((len(points), 3))
    time = 0.0
    for _ in range(_MOST_POSES):
        _sample(plan, braking, time, q, velocity)
        place_points(chain, points, q, poses, placed)
        measure_clearances(checks, placed, clearances)
        slack, fastest = math.inf, 1e-12
        for i in range(len(checks)):
            if time == 0.0:
                raised[i] = max(floors[i], min(clearances[i], PAD))
            if not clearances[i] >= raised[i] - _ROUNDING:
                return count + i
            slack = min(slack, clearances[i] - raised[i])
        if time >= LEAD + braking:
            return PASSED
        for j in range(count):
            coming = abs(plan[MIDDLE_VELOCITY, j]) if time < LEAD else 0.0
            fastest += joints[j, REACH] * max(abs(velocity[j]), coming)
        time = min(time + (slack + PAD) / fastest, LEAD + braking)
    return TOO_FAST


@kernel
def _propose(
    joints: np.ndarray,
    chain: np.ndarray,
    points: np.ndarray,
    checks: np.ndarray,
    q: np.ndarray,
    velocity: np.ndarray,
    wanted: np.ndarray,
    floors: np.ndarray,
    plan: np.ndarray,
    raised: np.ndarray,
) -> tuple[int, float]:
    """Draft a plan and judge it. Return the verdict and the braking time."""
    braking = _draft(joints, q, velocity, wanted, plan)
    verdict = _judge_joints(joints, plan, braking)
    if verdict == PASSED:
        verdict = _judge_path(joints, chain, points, checks, plan, braking, floors, raised)
    return verdict, braking


class Gate:
    """Holds the plan that the arm is on. `q` and `velocity` are its state at the last `advance`."""

    def __init__(self, arm: Arm) -> None:
        self._arm, self._tables = arm, (arm.joints, arm.chain, arm.points, arm.checks)
        self.q, self.velocity = np.zeros(len(arm.links)), np.zeros(len(arm.links))
        self.anchor(arm.home)

    def anchor(self, q: np.ndarray, since: float = -math.inf) -> None:
        """Take the arm as resting at `q`."""
        self.q[:], self.velocity[:] = q, 0.0
        self.plan, self.braking = np.zeros((6, len(self.q))), _SHORTEST_BRAKING
        self._began = since - LEAD - self.braking - _ROUNDING
        self.plan[:START_VELOCITY] = self.q
        self._floors = np.minimum(self._arm.clearances(self.q), PAD)
        self._before = self.plan, self.braking, self._began, self._floors
        self._now = -math.inf
        self._easing: np.ndarray | None = None  # the set point less the pose, when it began to be eased

    @property
    def rests_at(self) -> float:
        """The time at which the plan ends."""
        return self._began + LEAD + self.braking

    def advance(self, now: float) -> None:
        self._now = now
        _sample(self.plan, self.braking, max(now - self._began, 0.0), self.q, self.velocity)
        if self._easing is not None and now < self.rests_at:
            left = (self.rests_at - now) / (LEAD + self.braking)
            self.q += self._easing * left**2 * (3 - 2 * left)

    def ease_to(self, q: np.ndarray) -> Command:
        """Bring a set point at rest back to the arm, which stands at `q`, within the joints' limits.

        The trajectory has only its end, so it is as gentle if the controller's set point is there already.
        """
        arm, now, gap = self._arm, self._now, self.q - q
        seconds = np.maximum(
            1.5 * np.abs(gap) / arm.speed, np.sqrt(6 * np.abs(gap) / arm.limits.acceleration)
        )
        self.anchor(q)
        self._began, self._easing, self.braking = now, gap, float(seconds.max())
        self.advance(now)
        return Command((LEAD + self.braking,), q[None].copy(), np.zeros((1, len(q))))

    def turn(self, angles: np.ndarray) -> None:
        """Add whole turns to the continuous joints, which moves nothing."""
        self.plan = self.plan.copy()  # commands are views of it
        self.plan[:START_VELOCITY] += angles
        self.q += angles

    def submit(self, wanted: np.ndarray) -> int:
        """Draft a plan toward these joint velocities, and adopt it if it passes. Return the verdict."""
        if wanted.shape != self.q.shape:
            raise ValueError(f"{len(self.q)} joints, but velocities of shape {wanted.shape}")
        plan, floors = np.empty(self.plan.shape), np.empty(len(self._floors))
        verdict, braking = _propose(*self._tables, self.q, self.velocity, wanted, self._floors, plan, floors)
        if verdict == PASSED:
            self._before = self.plan, self.braking, self._began, self._floors
            self.plan, self.braking, self._began, self._floors = plan, braking, self._now, floors
            self._easing = None
        return verdict

    def trajectory(self) -> Command:
        """Return the plan as the points that make a trajectory controller follow it exactly."""
        plan = self.plan
        return Command((LEAD, LEAD + self.braking), plan[MIDDLE : END + 1], plan[MIDDLE_VELOCITY:])

    def retract(self) -> None:
        """Go back to the plan before the last, which was never sent."""
        self.plan, self.braking, self._began, self._floors = self._before

    def explain(self, verdict: int) -> str:
        """Name the limit behind a verdict."""
        names = self._arm.joint_names
        if verdict < 0:
            return {PASSED: "", NOT_FINITE: "a value that is not finite", TOO_FAST: "speed"}[verdict]
        if verdict < len(names):
            return f"the range of {names[verdict]}"
        return self._arm.check_names[verdict - len(names)]
