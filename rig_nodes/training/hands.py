"""A physical hand: the operator's own from the wrist on, pulled toward the tracked one by PD drives."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rig_nodes.dynamics.engine.world import Member, Part
from rig_nodes.model.errors import InputError
from rig_nodes.model.human import HAND_JOINTS, ROLES, Proportions
from rig_nodes.model.rotations import pose_from_transform
from rig_nodes.model.skeleton import ROOT_JOINT, Joint, Link, Skeleton
from rig_nodes.tracking.filtering import TrackerFilter

# Stiffness, damping and force limit of the wrist's drive: N/m, N s/m and N, then the same for turning.
# In the air it keeps up with a swung racket. On anything it touches it has only an arm's give and strength.
_IN_THE_AIR = (30_000.0, 240.0, 600.0), (400.0, 2.5, 40.0)
_TOUCHING = (6000.0, 110.0, 150.0), (80.0, 1.0, 12.0)
_TOUCH_LASTS = 0.2  # s
_FINGER_GIVE = 0.33  # rad of error at which a finger's joint gives its whole effort
_FINGER_LAG = 0.02  # s: damping over stiffness
_FINGER_ARMATURE = 2e-5  # kg m²
_SKIN_FRICTION = 1.5

_STUCK_DISTANCE, _STUCK_SECONDS = 0.2, 0.3  # held back this far for this long, the hand lets go of the world
_JUMP = 0.4  # m between two samples: no hand moves so, and the physical one is put there at once
_JUMP_WHEN_FOUND, _GAP = 0.1, 0.09  # m, for a tracker that was lost, or silent for this many s
_CAUGHT_UP = 0.03  # m
_FARTHEST = 100_000.0  # m from the origin
_FULL_VIBRATION = 30.0  # N


@lru_cache(maxsize=16)
def hand_skeleton(operator: Skeleton, side: str) -> Skeleton:
    """Return the links from a wrist outward. Its q is the wrist's pose, then HAND_JOINTS[side]."""
    places = {int(operator.parents[wrist := operator.link_index(f"{side}_wrist")]): -1}
    links: list[Link] = []
    for i, link in enumerate(operator.links):
        if wrist in operator.ancestors(i):
            places[i] = len(links)
            rounded = tuple(
                replace(s, kind="capsule") if s.kind == "cylinder" else s for s in link.collisions
            )
            joint = Joint(ROOT_JOINT, "floating") if i == wrist else link.joint
            links.append(replace(link, parent=places[link.parent], joint=joint, collisions=rounded))
    hand = Skeleton(f"{side}_hand", links)
    if hand.joint_names[7:] != HAND_JOINTS[side] or not hand.mass or not any(k.collisions for k in links):
        raise InputError(
            f"'{operator.name}' lacks the operator's fingers, with their mass and collision shapes"
        )
    return hand


def hand_member(operator: Skeleton, side: str) -> Member:
    """The arm carries the hand, so it has no weight here."""
    return Member(hand_skeleton(operator, side), friction=_SKIN_FRICTION, weightless=True)


class PhysicalHand:
    """`target` is the tracked hand's q, and `part.q` the physical one's.

    A hand that is new, has jumped or is stuck turns intangible, goes to its target, and turns tangible again
    once it is there and inside nothing. So it never strikes a control on its way. While its tracker is
    lost it stays where it was last seen.
    """

    def __init__(self, part: Part, side: str) -> None:
        self.part, self.side, self.target = part, side, part.target
        self.tracked = False  # it has had a pose
        self.tracker_from_wrist = np.eye(4)
        # Followed faithfully, a tracker's jitter would shake any tool out of the hand.
        self._filter, self._clock = TrackerFilter(Proportions.height), 0.0
        self._samples, self._role = np.full((len(ROLES), 7), np.nan), ROLES.index(f"{side}_hand")
        joints = part.joints
        self._untouched_seconds = _TOUCH_LASTS
        self._set_wrist(_IN_THE_AIR)
        fingers = joints[6:]
        fingers["stiffness"] = fingers["force_limit"] / _FINGER_GIVE
        fingers["damping"], fingers["armature"] = fingers["stiffness"] * _FINGER_LAG, _FINGER_ARMATURE
        self._tangible, self._overlapping = part.solids["tangible"], part.solids["overlapping"]
        self._glide, self._forces = joints["glide"], part.solids["impulse"][:, 0]
        self.let_go()
        self._stuck_seconds = 0.0
        self.force = 0.0  # N: the sum of the mean contact forces on its parts, over the last advance

    @property
    def tangible(self) -> bool:
        return bool(self._tangible[0])

    @property
    def lag(self) -> float:
        """How far the wrist is from its target, in m."""
        return math.dist(self.part.q[:3].tolist(), self.target[:3].tolist())

    @property
    def vibration(self) -> float:
        """The contact force as an intensity from 0 to 1. The root makes a light touch felt."""
        return math.sqrt(min(self.force / _FULL_VIBRATION, 1.0))

    def let_go(self) -> None:
        """Turn intangible, until the hand is at its target and clear of everything."""
        self._tangible[:] = False

    def follow_wrist(self, pose: np.ndarray, seconds: float) -> None:
        """Aim at a tracker's (7,) pose, to be reached in `seconds`: the time since its last sample."""
        if not math.hypot(*pose[:3].tolist()) < _FARTHEST:  # it would stop the world for every hand in it
            raise InputError(f"the tracker {self.side}_hand is over {_FARTHEST:g} m away; give metres")
        self._samples[self._role], self._clock = pose, self._clock + seconds
        events, _ = self._filter.update(self._clock, self._samples)
        if not self._filter.active[self._role]:
            return
        pose = pose_from_transform(self._filter.poses[self._role] @ self.tracker_from_wrist)
        farthest = _JUMP_WHEN_FOUND if events or seconds > _GAP else _JUMP
        jumped = not self.tracked or math.dist(pose[:3].tolist(), self.target[:3].tolist()) > farthest
        self.target[:7], self._glide[:6], self.tracked = pose, seconds, True
        if jumped:
            self.let_go()
            self.part.place(self.target.copy())

    def follow_fingers(self, angles: np.ndarray, seconds: float) -> None:
        """Aim at the 20 angles of HAND_JOINTS."""
        skeleton = self.part.skeleton
        self.target[7:] = np.minimum(np.maximum(angles, skeleton.lower[7:]), skeleton.upper[7:])
        self._glide[6:] = seconds

    def review(self, seconds: float) -> None:
        """Take stock after the world has advanced."""
        self.force = (
            float(np.sqrt(np.square(self._forces).sum(1)).sum()) / seconds if self._forces.any() else 0.0
        )
        was_free = self._untouched_seconds >= _TOUCH_LASTS
        self._untouched_seconds = 0.0 if self.force else self._untouched_seconds + seconds
        if was_free != (self._untouched_seconds >= _TOUCH_LASTS):
            self._set_wrist(_TOUCHING if was_free else _IN_THE_AIR)
        lag = self.lag
        self._stuck_seconds = self._stuck_seconds + seconds if lag > _STUCK_DISTANCE else 0.0
        if self._stuck_seconds > _STUCK_SECONDS:
            self.let_go()
        elif self.tracked and not self.tangible and lag < _CAUGHT_UP and not self._overlapping.any():
            self._tangible[:] = True

    def contact_wrenches(self, seconds: float) -> dict[str, np.ndarray]:
        """Return the mean force and moment (6,) on each touched link over the last advance of `seconds`.

        Each is in its link's frame and about its origin.
        """
        return self.part.contact_wrenches(seconds) if self.force else {}

    def _set_wrist(self, gains: tuple[tuple[float, ...], tuple[float, ...]]) -> None:
        for name, pull, twist in zip(("stiffness", "damping", "force_limit"), *gains, strict=True):
            self.part.joints[name][:3], self.part.joints[name][3:6] = pull, twist
