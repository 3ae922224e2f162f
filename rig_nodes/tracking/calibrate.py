"""A person's size and the mounts of their trackers, from a T-pose."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rig_nodes.formats.operator import load_operator
from rig_nodes.kinematics.inverse import InverseKinematics
from rig_nodes.kinematics.poses import link_poses
from rig_nodes.model.errors import InputError
from rig_nodes.model.human import EYE_HEIGHT, ROLE_LINKS, SIDES, T_POSE, Calibration, Proportions
from rig_nodes.model.motion import TrackerTrack
from rig_nodes.model.rotations import (
    frame_from_xz,
    invert,
    matrix_from_quaternion,
    nearest_rotation,
    quaternion_from_matrix,
    transform,
)
from rig_nodes.model.skeleton import Skeleton

_HOW = "stand upright with both arms straight out to the sides, palms down, and look ahead"
_MOST_SWAY = 0.08  # m

# Each measure of a T-pose as a share of the height, and how much that share varies among people and mounts.
_SHARES = {"head": (EYE_HEIGHT, 0.02), "hands": (0.8, 0.03), "span": (0.824, 0.05)}
_ANKLE_HEIGHT = 0.075  # m
_ARM_SCALES = 0.75, 1.05  # beyond this, a wider span means that the trackers sit past the wrists


def calibrate(track: TrackerTrack, given: Proportions, height_is_known: bool) -> Calibration:
    """Return the calibration from frames of a T-pose. It needs the head and both hands.

    The trackers may be turned any way and sit anywhere on their links.
    """
    poses = _still_poses(track)
    at = {role: pose[:3, 3] for role, pose in poses.items()}
    feet = [at[role] for role in ("l_foot", "r_foot") if role in at]
    floor = min(foot[2] for foot in feet) - _ANKLE_HEIGHT if feet else 0.0
    across, hands = at["l_hand"] - at["r_hand"], (at["l_hand"] + at["r_hand"]) / 2
    measures = {"head": at["head"][2] - floor, "hands": hands[2] - floor, "span": math.hypot(*across[:2])}
    if not (
        measures["span"] > 0.6 * measures["head"]
        and 0.7 < measures["hands"] / max(measures["head"], 0.1) < 1.05
    ):
        raise InputError(
            f"this is no T-pose: the hands are {measures['span']:.2f} m apart at a height of "
            f"{measures['hands']:.2f} m, and the head is at {measures['head']:.2f} m; {_HOW}"
        )
    heights = [measures[name] / share for name, (share, _) in _SHARES.items()]
    weights = [(share / spread) ** 2 for share, spread in _SHARES.values()]
    size = given if height_is_known else replace(given, height=float(np.average(heights, weights=weights)))

    facing = frame_from_xz(np.cross(across, [0, 0, 1]), [0, 0, 1])
    stance = np.mean(feet, axis=0) if len(feet) == 2 else hands
    world_from_floor = transform(facing, [*stance[:2], floor])
    size = _with_arms(size, at, world_from_floor)
    operator = load_operator(size)
    links = _t_pose(operator, at, world_from_floor)
    mounts = {
        role: invert(links[operator.link_index(ROLE_LINKS[role])]) @ pose for role, pose in poses.items()
    }
    for role, mount in mounts.items():
        if np.linalg.norm(mount[:3, 3]) > 0.35 * size.height:
            raise InputError(f"the {role} tracker is not where that part of the body is; check the roles")
    if len(feet) == 2 and (at["l_foot"] - at["r_foot"]) @ across < 0:
        raise InputError(
            "the left foot is on the side of the right hand; swap the roles of the hands or feet"
        )
    return Calibration(size, mounts)


def height_from_eyes(eye_heights: np.ndarray) -> float | None:
    """Return the height of someone who stands for some of the time, or None if nobody does."""
    seen = eye_heights[np.isfinite(eye_heights)]
    height = float(np.percentile(seen, 90)) / EYE_HEIGHT if len(seen) else 0.0
    return round(height, 3) if 1.35 < height < 2.3 else None


def _still_poses(track: TrackerTrack) -> dict[str, np.ndarray]:
    poses = {}
    for role, samples in zip(track.roles, track.poses.transpose(1, 0, 2), strict=True):
        if len(samples := samples[np.isfinite(samples).all(1)]):
            middle = np.median(samples[:, :3], axis=0)
            still = np.linalg.norm(samples[:, :3] - middle, axis=1) < _MOST_SWAY
            if still.mean() < 0.5:
                raise InputError(
                    f"the {role} tracker moved during the T-pose; hold still, or use less of the start"
                )
            poses[role] = transform(
                nearest_rotation(matrix_from_quaternion(samples[still, 3:]).sum(0)), middle
            )
    if missing := [role for role in ("head", "l_hand", "r_hand") if role not in poses]:
        raise InputError(
            f"a T-pose needs the head and both hands, and {' and '.join(missing)} was not tracked"
        )
    return poses


def _upright(operator: Skeleton, world_from_floor: np.ndarray) -> np.ndarray:
    """Return the exact T-pose, standing on the given spot."""
    q = operator.neutral(T_POSE)
    sole = link_poses(operator, q)[operator.link_index("l_heel"), 2, 3]
    q[:3], q[3:7] = world_from_floor[:3, 3] - [0, 0, sole], quaternion_from_matrix(world_from_floor)
    return q


def _with_arms(size: Proportions, at: Mapping[str, np.ndarray], world_from_floor: np.ndarray) -> Proportions:
    """Return the proportions with arms that reach from the shoulders to the hand trackers."""
    operator = load_operator(replace(size, lengths={}))
    links = dict(
        zip(operator.link_names, link_poses(operator, _upright(operator, world_from_floor)), strict=True)
    )
    shoulder, elbow, wrist = (links[f"l_{name}"][:3, 3] for name in ("shoulder", "elbow", "wrist"))
    lengths = {"upper_arm": np.linalg.norm(elbow - shoulder), "forearm": np.linalg.norm(wrist - elbow)}
    reach = np.mean([np.linalg.norm(at[f"{side}_hand"] - links[f"{side}_shoulder"][:3, 3]) for side in SIDES])
    scale = np.clip(reach / sum(lengths.values()), *_ARM_SCALES)
    return replace(size, lengths={name: float(scale * length) for name, length in lengths.items()})


def _t_pose(operator: Skeleton, at: Mapping[str, np.ndarray], world_from_floor: np.ndarray) -> np.ndarray:
    """Return the link poses of a T-pose whose straight limbs point at the trackers."""
    q = _upright(operator, world_from_floor)
    exact = link_poses(operator, q)
    roles = [role for role in ("l_hand", "r_hand", "l_foot", "r_foot") if role in at]
    free = (
        "shoulder_elevation",
        "shoulder_swing",
        "hip_abduction",
        "hip_flexion",
        "ankle_inversion",
        "ankle_flexion",
    )
    locked = [name for name in operator.joint_names if name[2:] not in free]
    solver = InverseKinematics(operator, [ROLE_LINKS[role] for role in roles], locked)
    solver.rest[:], solver.stiffness[:] = q, 0.1
    for i, role in enumerate(roles):
        solver.goals[i] = transform(exact[operator.link_index(ROLE_LINKS[role]), :3, :3], at[role])
        solver.weights[i] = [10, 10, 10, 0, 0, 0] if role.endswith("hand") else [10, 10, 0, 10, 10, 0]
    solver.solve(q)
    return solver.poses
