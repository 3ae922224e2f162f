"""Bones as the line segments that weights are measured from."""

from collections.abc import Sequence

import numpy as np

from rig_nodes.kinematics.poses import link_poses
from rig_nodes.model.errors import InputError
from rig_nodes.model.mesh import Binding, checked_indices
from rig_nodes.model.skeleton import Skeleton

_NO_LENGTH = 1e-5  # of the skeleton's size
_END_GAP = 0.01  # of a segment, so that two bones meeting at a joint are never equally near


class Bones:
    """A tree of bones standing in a mesh.

    A bone is a segment from its joint to each child's. A bone with no child carries on in the direction
    that led to it, unless `ends` marks it as only the end of its parent. `segments` is (S, 2, 3), and
    `owners` holds each segment's bone.
    """

    def __init__(
        self,
        names: Sequence[str],
        parents: np.ndarray,
        bind_poses: np.ndarray,
        ends: Sequence[bool] | np.ndarray | None = None,
    ) -> None:
        self.names = tuple(names)
        self.parents = checked_indices("bone parents", parents, -1, len(names))
        self.bind_poses = np.asarray(bind_poses, dtype=float)
        if not names or self.bind_poses.shape != (len(names), 4, 4) or not np.isfinite(self.bind_poses).all():
            raise InputError("a skeleton needs at least one bone, and a finite pose for each")
        self.below = _descendants(self.parents)
        self.owners, self.segments = self._segments(np.zeros(len(names), bool) if ends is None else ends)
        self.lengths = np.linalg.norm(self.segments[:, 1] - self.segments[:, 0], axis=1)

    def bind(self, bones: np.ndarray, weights: np.ndarray) -> Binding:
        return Binding(self.names, self.parents, self.bind_poses, bones, weights)

    def _segments(self, ends: Sequence[bool] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        joints = self.bind_poses[:, :3, 3]
        tiny = _NO_LENGTH * np.linalg.norm(np.ptp(joints, axis=0))
        lines = [
            (parent, joints[parent], joints[child])
            for child, parent in enumerate(self.parents)
            if parent >= 0 and np.linalg.norm(joints[child] - joints[parent]) > tiny
        ]
        for leaf in np.flatnonzero((self.below.sum(axis=1) == 1) & ~np.asarray(ends)):
            above = leaf
            while self.parents[above] >= 0 and np.linalg.norm(joints[leaf] - joints[above]) <= tiny:
                above = self.parents[above]
            lines.append((leaf, joints[leaf], joints[leaf] + (joints[leaf] - joints[above]) / 2))
        owners, starts, stops = (np.array(x) for x in zip(*lines or [(0, joints[0], joints[0])], strict=True))
        gap = _END_GAP * (stops - starts)
        return owners.astype(np.intp), np.stack([starts + gap, stops - gap], axis=1)


def skeleton_bones(skeleton: Skeleton, q: np.ndarray | None = None) -> Bones:
    """Return a skeleton's links as bones in pose q, or in the neutral pose. A fixed leaf is only an end."""
    poses = link_poses(skeleton, skeleton.neutral() if q is None else q)
    ends = [link.joint.kind == "fixed" for link in skeleton.links]
    return Bones(skeleton.link_names, skeleton.parents, poses, ends)


def _descendants(parents: np.ndarray) -> np.ndarray:
    """Return a (B, B) table: whether the column's bone is the row's, or lies below it."""
    below = np.zeros((len(parents), len(parents)), bool)
    bones = above = np.arange(len(parents))
    while len(bones):
        if below[above, bones].any():
            raise InputError("the bones are each other's parents in a circle; give the skeleton a root")
        below[above, bones] = True
        above = parents[above]
        bones, above = bones[above >= 0], above[above >= 0]
    return below
