"""Feet that nobody tracks: they stay planted until balance needs a step, and step to the capture point.

Points and directions on the floor are complex numbers, x + iy, so turning is multiplying.
"""

import cmath
import math
from dataclasses import dataclass

_GRAVITY = 9.81

# Lengths are shares of the leg, from hip to sole.
_STANCE = 0.115  # from the midline to each foot
_MARGIN = 0.13  # the capture point may stray this far from the line between the feet
_STRAY = 0.2  # a foot may rest this far from its place
_LIFT = 0.07
_TOE_OUT = math.radians(6)
_MOST_TWIST = math.radians(40)
_LEAD = 0.7  # share of the way to the capture point; stepping on it would stop a walk
_DOUBLE_SUPPORT = 0.08  # s
_LIFTING = 0.08  # share of a swing, at each end, in which the foot only rises or sinks
_ARM_SWING = 0.25  # m/s between the hands that tells which leg is swinging


@dataclass
class Foot:
    side: int  # 1 left, -1 right
    place: complex = 0j
    facing: complex = 1 + 0j
    lift: float = 0.0  # m above standing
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
    arm_swing: float  # m/s at which the right hand overtakes the left
    rise: float  # m that the body is higher than it can stand


class Stepper:
    def __init__(self, leg: float, ankle_height: float, hip_width: float) -> None:
        self.feet = Foot(1), Foot(-1)
        self._leg, self._ankle_height, self._hip_width = leg, ankle_height, hip_width
        self._fall_time = math.sqrt(leg / _GRAVITY)  # 1 / omega of the inverted pendulum
        self._since_landing = math.inf

    def stand(self, center: complex, facing: complex) -> None:
        for foot in self.feet:
            foot.place, foot.lift, foot.swing = self._beside(center, facing, foot), 0.0, None
            foot.facing = facing * cmath.rect(1, foot.side * _TOE_OUT)

    def nearest_support(self, point: complex) -> complex:
        """Return the point on the line between the feet that is nearest to this one."""
        left, right = (foot.place for foot in self.feet)
        along = ((point - right) / (left - right)).real if abs(left - right) > 1e-9 else 0.0
        return right + min(max(along, 0.0), 1.0) * (left - right)

    def update(self, dt: float, body: Carriage) -> None:
        self._since_landing += dt
        free = [foot for foot in self.feet if not foot.tracked]
        for foot in free:
            unsupported = body.rise > 0 or foot.lift > 0 or self._stretch(foot, body) > 1.03
            if foot.swing is None and unsupported:
                foot.swing = 0.0
        if free and all(foot.swing is None for foot in self.feet) and self._since_landing > _DOUBLE_SUPPORT:
            foot = max(free, key=lambda foot: self._urge(foot, body))
            if self._needs_step(foot, body):
                foot.swing = 0.0
        for foot in free:
            if foot.swing is not None:
                self._swing(foot, foot.swing, dt, body)

    def _beside(self, point: complex, facing: complex, foot: Foot) -> complex:
        return point + 1j * facing * foot.side * _STANCE * self._leg

    def _stretch(self, foot: Foot, body: Carriage) -> float:
        """Return the distance from hip to ankle, in lengths of the straight leg."""
        hip = body.hips + 0.5j * body.facing * foot.side * self._hip_width
        drop = body.hip_height - self._ankle_height - foot.lift
        return math.hypot(abs(hip - foot.place), drop) / (self._leg - self._ankle_height)

    def _urge(self, foot: Foot, body: Carriage) -> float:
        """Say how badly a foot wants to be next. In a walk, a leg swings with the opposite arm."""
        twist = abs(cmath.phase(foot.facing / body.facing))
        arms = foot.side * math.tanh(body.arm_swing / _ARM_SWING) * min(abs(body.velocity), 1.0)
        return abs(self._target(foot, body, 0.0) - foot.place) / self._leg + 0.15 * twist + 0.5 * arms

    def _needs_step(self, foot: Foot, body: Carriage) -> bool:
        capture = body.center + self._fall_time * body.velocity
        return (
            abs(capture - self.nearest_support(capture)) > _MARGIN * self._leg
            or abs(self._target(foot, body, 0.0) - foot.place) > (_STRAY + _STANCE) * self._leg
            or (
                abs(body.velocity) < 0.2
                and abs(self._beside(body.center, body.facing, foot) - foot.place) > _STRAY * self._leg
            )
            or abs(cmath.phase(foot.facing / body.facing)) > _MOST_TWIST
        )

    def _target(self, foot: Foot, body: Carriage, seconds: float) -> complex:
        """Return where a foot should land after so many seconds."""
        lead = _LEAD * self._fall_time * body.velocity
        lead *= min(0.33 * self._leg / max(abs(lead), 1e-9), 1.0)
        target = self._beside(body.center + seconds * body.velocity + lead, body.facing, foot)
        outward = 1j * body.facing * foot.side
        other = self.feet[foot is self.feet[0]]
        crossing = _STANCE * self._leg - ((target - other.place) / outward).real
        return target + outward * min(max(crossing, 0.0), _STANCE * self._leg)

    def _swing(self, foot: Foot, before: float, dt: float, body: Carriage) -> None:
        duration = max(0.46 - 0.04 * abs(body.velocity), 0.3)
        after = before + dt / duration
        if body.rise > 0:  # in the air, a step cannot end
            after = min(after, max(before, 0.75))
        share = (_travel(after) - _travel(before)) / max(1 - _travel(before), 1e-9)
        foot.place += share * (self._target(foot, body, max(1 - after, 0.0) * duration) - foot.place)
        if body.rise > 0 and before >= 0.75:
            foot.place += dt * body.velocity
        foot.facing *= cmath.rect(
            1, share * cmath.phase(body.facing / foot.facing * cmath.rect(1, foot.side * _TOE_OUT))
        )
        arc = _LIFT * self._leg * math.sqrt(max(math.sin(math.pi * min(after, 1.0)), 0.0)) + body.rise
        foot.lift = max(arc, foot.lift - 2.0 * dt)
        foot.swing = after
        if after >= 1:
            foot.swing = None if foot.lift < 1e-6 else 1.0
            foot.lift, self._since_landing = (0.0 if foot.swing is None else foot.lift), 0.0


def _travel(swing: float) -> float:
    """Return the share of its way that a foot has covered."""
    x = min(max((swing - _LIFTING) / (1 - 2 * _LIFTING), 0.0), 1.0)
    return x * x * (3 - 2 * x)
