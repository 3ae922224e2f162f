"""Bringing a second tracking system's room into a headset's, by the head that both of them see."""

import math

import numpy as np

from rig_nodes.model.rotations import (
    matrix_from_quaternion,
    pose_from_transform,
    rotation_about,
    transform,
    transform_from_pose,
    wrap_angle,
)

_SHIFT_SECONDS = 0.1  # inertial suits do not know that they walk, so the shift follows quickly
_TURN_SECONDS = 10.0  # they may guess the head's heading from the chest's, so the turn follows slowly
_PAUSE_SECONDS = 0.5  # after a pause, a measurement is a deliberate reset and is taken whole


class RoomAlignment:
    """A turn about the vertical and a shift along the floor. Both rooms have their floor at z = 0."""

    def __init__(self) -> None:
        self._yaw, self._shift = 0.0, np.zeros(3)
        self._turned_at = self._shifted_at = -math.inf

    def observe(
        self, now: float, headset: np.ndarray, position: np.ndarray | None, quaternion: np.ndarray | None
    ) -> None:
        """Compare the headset's (7,) pose with whichever halves of the head's pose the other system gives."""
        yaw = self._yaw
        if quaternion is not None:
            turn = matrix_from_quaternion(headset[3:]) @ matrix_from_quaternion(quaternion).T
            measured = math.atan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1])
            yaw += _share(now - self._turned_at, _TURN_SECONDS) * float(wrap_angle(measured - yaw))
            self._turned_at = now
        if position is not None:
            head = rotation_about(2, self._yaw) @ position + self._shift
            head[:2] += _share(now - self._shifted_at, _SHIFT_SECONDS) * (headset[:2] - head[:2])
            self._shift = head - rotation_about(2, yaw) @ position  # so a turn is about the head
            self._shifted_at = now
        self._yaw = yaw

    def apply(self, poses: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if not poses or not (self._yaw or self._shift.any()):
            return poses
        moved = transform(rotation_about(2, self._yaw), self._shift) @ transform_from_pose(
            list(poses.values())
        )
        return dict(zip(poses, pose_from_transform(moved), strict=True))


def _share(elapsed: float, time_constant: float) -> float:
    return 1.0 if elapsed > _PAUSE_SECONDS else -math.expm1(-elapsed / time_constant)
