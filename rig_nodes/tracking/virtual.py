"""Virtual trackers: what ideal ones would report if they were worn by a known motion."""

from collections.abc import Mapping, Sequence

import numpy as np

from rig_nodes.kinematics.poses import link_poses
from rig_nodes.model.human import ROLE_LINKS, ROLES
from rig_nodes.model.motion import Motion, TrackerTrack
from rig_nodes.model.rotations import pose_from_transform, transform_from_pose
from rig_nodes.model.skeleton import Skeleton
from rig_nodes.tracking.posture import usual_mounts

_NO_TURN = (0.0, 0.0, 0.0, 1.0)
_FRAMES_AT_ONCE = 2000


def trackers_on_links(
    operator: Skeleton, times: np.ndarray, links: Mapping[str, np.ndarray], roles: Sequence[str]
) -> TrackerTrack:
    """Return trackers on (frames, 7) link poses. For an elbow or a knee, (frames, 3) positions do."""
    mounts = dict(zip(ROLES, usual_mounts(operator), strict=True))
    poses = [
        np.hstack([links[role][:, :3], np.tile(_NO_TURN, (len(times), 1))])
        if role.endswith(("elbow", "knee"))
        else pose_from_transform(transform_from_pose(links[ROLE_LINKS[role]]) @ mounts[role])
        for role in roles
    ]
    return TrackerTrack(times, tuple(roles), np.stack(poses, 1))


def trackers_on_motion(motion: Motion, roles: Sequence[str]) -> TrackerTrack:
    """Return trackers on a motion of the operator."""
    operator = motion.skeleton
    names = [role if role.endswith(("elbow", "knee")) else ROLE_LINKS[role] for role in roles]
    indices = [operator.link_index(name) for name in names]
    parts = [motion.q[i : i + _FRAMES_AT_ONCE] for i in range(0, len(motion.q), _FRAMES_AT_ONCE)]
    poses = np.concatenate([pose_from_transform(link_poses(operator, q)[:, indices]) for q in parts])
    return trackers_on_links(
        operator, motion.times, dict(zip(names, poses.swapaxes(0, 1), strict=True)), roles
    )
