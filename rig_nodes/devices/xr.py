"""Poses of OpenXR and WebXR, which share their conventions, as tracker poses.

Each function takes a (7,) pose in XR's axes (x right, y up, -z forward) and returns one in ROS's. A hand's
tracker frame is at the wrist, with x toward the knuckles and z toward the thumb.
"""

import numpy as np
from numpy.typing import ArrayLike

from rig_nodes.model.rotations import (
    frame_from_xz,
    pose_from_transform,
    poses_to_ros,
    ros_from_axes,
    transform,
    transform_from_pose,
)

_ROS_FROM_XR = transform(ros_from_axes("openxr"))
_OUTWARD = {"l": -1.0, "r": 1.0}

# A hand joint's -z runs along the bone, and its +y leaves the back of the hand.
_JOINT_FROM_WRIST = {
    side: transform(frame_from_xz((0, 0, -1), (-outward, 0, 0))) for side, outward in _OUTWARD.items()
}

# A grip lies in the middle of the fist. Its -z runs along the handle to the thumb, its +y points up the arm,
# and the back of the hand faces outward along x. The distances are an adult's; calibration finds the user's.
_GRIP_FROM_WRIST = {
    side: transform(frame_from_xz((0, -1, 0), (0, 0, -1)), (0.035 * outward, 0.065, 0.0))
    for side, outward in _OUTWARD.items()
}


def head_from_view(pose: ArrayLike) -> np.ndarray:
    """Return the `head` tracker's pose, given the pose of the view between the eyes."""
    return poses_to_ros(pose, "openxr")


def wrist_from_grip(side: str, pose: ArrayLike) -> np.ndarray:
    """Return the hand tracker's pose of side `l` or `r`, given a controller's grip pose."""
    return pose_from_transform(_ROS_FROM_XR @ transform_from_pose(pose) @ _GRIP_FROM_WRIST[side])


def wrist_from_joint(side: str, pose: ArrayLike) -> np.ndarray:
    """Return the hand tracker's pose of side `l` or `r`, given the pose of a tracked hand's wrist joint."""
    return pose_from_transform(_ROS_FROM_XR @ transform_from_pose(pose) @ _JOINT_FROM_WRIST[side])
