"""Feet that nobody tracks: they stay planted until balance needs a step, and step to the capture point.

Points and directions on the floor are complex numbers, x + iy, so turning is multiplying.
"""

import cmath
import math
from dataclasses import dataclass

_GRAVITY = 9.81

# Lengths are shares of the leg, from hip to sole.
_STANCE, _TRACK = 0.11, 0.06  # from the midline to each foot, standing and walking
_MARGIN = 0.13  # the capture point may stray this far from the line between the feet
_STRAY = 0.2  # a foot may rest this far from its place
_LIFT = 0.05, 0.12  # of the ankle, in a step on the spot and in a walk
_LEAD, _MOST_LEAD = 0.9, 0.35  # share of the way to the capture point, since a step onto it stops a walk
_MOST_STRETCH = 1.01  # of a planted leg; the hips sink to make up the difference
_STRIDE_HEIGHT = 0.97  # of the hips in a long stride
_TOE_OUT, _MOST_TWIST, _TOES_DOWN = math.radians(6), math.radians(40), math.radians(45)

_WALKING_SPEED = 0.8  # m/s
_STEP_TIMES = 0.42, 0.57, 0.4  # s, on the spot, walking and running
_PEELING, _LANDING = 0.04, 0.05  # shares of a step in which the ankle only rises or sinks
_CLEAR_ARM_SWING = 0.08  # m
_LEG_LAG = 0.2  # of a step, behind the arms
_ARM_PULL = 6.0  # 1/s, at which a step falls in with the arms
_PITCH_RATE = 5.0  # rad/s
_LIFTING_SPEED, _FOOT_SPEED = 2.0, 3.5  # m/s; a foot is faster only in a run


@dataclass
class Foot:
    side: int  # 1 left, -1 right
    place: complex = 0j
    facing: complex = 1 + 0j
    lift: float = 0.0  # m above standing
    pitch: float = 0.0  # rad, toes down
    swing: float | None = None  # 0 to 1 during a step
    tracked: bool = False


@dataclass(frozen=True)
class Carriage:
    """What the feet have to carry."""

    hips: complex
    hip_height: float  # m above the floor
    center: complex  # of mass
    velocity: complex
    facing: complex
    arms_apart: float  # m by which the right hand is before the left, beyond its average
    arms_parting: float  # m/s
    rise: float  # m that the body is higher than it can stand


class Stepper:
    def __init__(self, leg: float, ankle_height: float, hip_width: float) -> None:
        self.feet = Foot(1), Foot(-1)
        self._leg, self._ankle_height, self._hip_width = leg, ankle_height, hip_width
        self._fall_time = math.sqrt(leg / _GRAVITY)  # 1 / omega of the inverted pendulum
        self._pace = 0.0  # 0 standing, to 1 walking

    def stand(self, center: complex, facing: complex) -> None:
        for foot in self.feet:
            foot.place, foot.swing = self._beside(center, facing, foot), None
            foot.lift = foot.pitch = 0.0
            foot.facing = facing * cmath.rect(1, foot.side * _TOE_OUT)

    def nearest_support(self, point: complex) -> complex:
        """Return the point on the line between the feet that is nearest to this one."""
        left, right = (foot.place for foot in self.feet)
        along = ((point - right) / (left - right)).real if abs(left - right) > 1e-9 else 0.0
        return right + min(max(along, 0.0), 1.0) * (left - right)

    def update(self, dt: float, body: Carriage) -> None:
        self._pace = min(abs(body.velocity) / _WALKING_SPEED, 1.0)
        free = [foot for foot in self.feet if not foot.tracked]
        for foot in free:
            if foot.swing is None and (
                body.rise > 0 or foot.lift > 0 or self._stretch(foot, body) > _MOST_STRETCH
            ):
                foot.swing = 0.0
        if free and all(foot.swing is None and not foot.lift for foot in self.feet):
            foot = max(free, key=lambda foot: self._urge(foot, body))
            if self._needs_step(foot, body):
                foot.swing = 0.0
        for foot in free:
            if foot.swing is not None:
                self._swing(foot, foot.swing, dt, body)

    def _beside(self, point: complex, facing: complex, foot: Foot) -> complex:
        return point + 1j * facing * foot.side * (_STANCE + self._pace * (_TRACK - _STANCE)) * self._leg

    def _hip(self, foot: Foot, body: Carriage) -> complex:
        return body.hips + 0.5j * body.facing * foot.side * self._hip_width

    def _stretch(self, foot: Foot, body: Carriage) -> float:
        """Return the distance from hip to ankle, in straight legs, or zero while the hip is coming nearer."""
        away = self._hip(foot, body) - foot.place
        if (away * body.velocity.conjugate()).real < 0:
            return 0.0
        drop = min(body.hip_height, _STRIDE_HEIGHT * self._leg) - self._ankle_height
        return math.hypot(abs(away), drop) / (self._leg - self._ankle_height)

    def _arm_phase(self, foot: Foot, body: Carriage) -> tuple[float, float]:
        """Return how far along its step the arms say that a foot is (negative: planted), and how surely.

        In a walk, a leg swings with the opposite arm.
        """
        swing = foot.side * complex(-body.arms_apart, body.arms_parting * _STEP_TIMES[1] / math.pi)
        forward = max((body.velocity / body.facing).real / _WALKING_SPEED, 0.0)
        return cmath.phase(swing) / math.pi, min(abs(swing) / _CLEAR_ARM_SWING, 1.0) * min(forward, 1.0) ** 2

    def _urge(self, foot: Foot, body: Carriage) -> float:
        """Say how badly a foot wants to be next."""
        twist = abs(cmath.phase(foot.facing / body.facing))
        phase, sureness = self._arm_phase(foot, body)
        way = abs(self._target(foot, body, 0.0) - foot.place) / self._leg
        return way + 0.15 * twist + 0.15 * sureness * math.cos(math.pi * (phase - _LEG_LAG - 0.1))

    def _needs_step(self, foot: Foot, body: Carriage) -> bool:
        capture = body.center + self._fall_time * body.velocity
        return (
            abs(capture - self.nearest_support(capture)) > _MARGIN * self._leg
            or abs(self._beside(body.center, body.facing, foot) - foot.place) > _STRAY * self._leg
            or abs(cmath.phase(foot.facing / body.facing)) > _MOST_TWIST
        )

    def _target(self, foot: Foot, body: Carriage, seconds: float) -> complex:
        """Return where a foot should land after so many seconds."""
        lead = limited(_LEAD * self._fall_time * body.velocity, _MOST_LEAD * self._leg)
        target = self._beside(body.center + seconds * body.velocity + lead, body.facing, foot)
        outward = 1j * body.facing * foot.side
        other = self.feet[foot is self.feet[0]]
        crossing = _STANCE * self._leg - ((target - other.place) / outward).real
        return target + outward * min(max(crossing, 0.0), _STANCE * self._leg)

    def _swing(self, foot: Foot, before: float, dt: float, body: Carriage) -> None:
        start, (standing, walking, running) = foot.place, _STEP_TIMES
        haste = min(max(abs(body.velocity) / _WALKING_SPEED - 1.5, 0.0) / 2, 1.0)
        duration = standing + self._pace * (walking - standing) + haste * (running - walking)
        phase, sureness = self._arm_phase(foot, body)
        behind = (phase - _LEG_LAG - before + 1) % 2 - 1
        after = before + dt / duration * min(max(1 + _ARM_PULL * duration * sureness * behind, 0.4), 1.7)
        if body.rise > 0:  # in the air, a step cannot end
            after = min(after, max(before, 0.75))
            foot.place += dt * body.velocity * (before >= 0.75)
        share = (_travel(after) - _travel(before)) / max(1 - _travel(before), 1e-9)
        foot.place += share * (self._target(foot, body, max(1 - after, 0.0) * duration) - foot.place)
        facing = body.facing * cmath.rect(1, foot.side * _TOE_OUT)
        foot.facing *= cmath.rect(1, share * cmath.phase(facing / foot.facing))

        # The ankle is highest early, as the heel peels off the floor.
        arc = math.sin(math.pi * min(after, 1.0) ** 0.7) ** 0.7 if after < 1 else 0.0
        height = arc * self._leg * (_LIFT[0] + self._pace * (_LIFT[1] - _LIFT[0]))
        foot.lift = _toward(foot.lift, height + body.rise, _LIFTING_SPEED * dt)
        pitch = _TOES_DOWN * self._pace * arc * max(1 - after / 0.8, 0.0)
        foot.pitch = _toward(foot.pitch, pitch, _PITCH_RATE * dt) if foot.lift else 0.0
        hip = self._hip(foot, body)
        drop = min(body.hip_height - foot.lift, self._leg) - self._ankle_height
        reach = math.sqrt(max((_MOST_STRETCH * (self._leg - self._ankle_height)) ** 2 - drop**2, 0.0))
        if after < 0.5 and abs(foot.place - hip) > reach:  # a trailing foot is pulled along
            foot.place += (hip - foot.place) * min(1 - reach / abs(foot.place - hip), 10 * dt)
        foot.place = start + limited(foot.place - start, dt * max(_FOOT_SPEED, 2.2 * abs(body.velocity)))
        foot.swing = None if after >= 1 and not foot.lift else min(after, 1.0)


def limited(vector: complex, length: float) -> complex:
    return vector * min(length / max(abs(vector), 1e-9), 1.0)


def _toward(value: float, goal: float, most: float) -> float:
    return min(max(goal, value - most), value + most)


def _travel(swing: float) -> float:
    """Return the share of its way that a foot has covered."""
    x = min(max((swing - _PEELING) / (1 - _PEELING - _LANDING), 0.0), 1.0)
    return x * x * (3 - 2 * x)
