"""Each link's pose in its parent, as tf wants it.

A joint's pose is linear in (cos q/2, sin q/2, q), so this is a few array operations and needs no compiler.
"""

import numpy as np

from rig_nodes.model.rotations import pose_from_transform
from rig_nodes.model.skeleton import Skeleton


def _left_product(quaternion: np.ndarray) -> np.ndarray:
    """Return the 4x4 matrix that multiplies xyzw quaternions by this one from the left."""
    x, y, z, w = quaternion
    return np.array([[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]])


class RelativePoses:
    """Maps one q to the (links, 7) poses x, y, z, qx, qy, qz, qw of the chosen links in their parents."""

    def __init__(self, skeleton: Skeleton, links: np.ndarray) -> None:
        self._index = skeleton.q_index[links].clip(0)
        self._multiplier, self._offset = skeleton.multiplier[links], skeleton.offset[links]
        self._weights = np.zeros((len(links), 4, 7))  # of 1, cos q/2, sin q/2 and q
        self._free: list[tuple[int, slice, np.ndarray]] = []  # a row, a part of q, and that part's weights
        for row, link in enumerate(links):
            joint, start = skeleton.links[link].joint, skeleton.q_index[link]
            constant, cosine, sine, linear = self._weights[row]
            origin, rotation = pose_from_transform(joint.parent_from_joint), joint.parent_from_joint[:3, :3]
            constant[:3] = origin[:3]
            if joint.kind in ("revolute", "continuous", "planar"):
                cosine[3:], sine[3:] = origin[3:], _left_product(origin[3:])[:, :3] @ joint.axis
            elif joint.kind in ("fixed", "prismatic"):
                constant[3:] = origin[3:]
            if joint.kind == "prismatic":
                linear[:3] = rotation @ joint.axis
            elif joint.kind == "planar":
                self._index[row] = start + 2
                self._free.append(
                    (row, slice(start, start + 2), np.pad(joint.plane() @ rotation.T, ((0, 0), (0, 4))))
                )
            elif joint.kind == "floating":
                weights = np.zeros((7, 7))
                weights[:3, :3], weights[3:, 3:] = rotation.T, _left_product(origin[3:]).T
                self._free.append((row, slice(start, start + 7), weights))
        self._terms = np.ones((len(links), 1, 4))

    def __call__(self, q: np.ndarray) -> np.ndarray:
        if len(q):
            position = self._multiplier * q[self._index] + self._offset
            terms = self._terms[:, 0]
            terms[:, 1], terms[:, 2], terms[:, 3] = np.cos(0.5 * position), np.sin(0.5 * position), position
        poses = (self._terms @ self._weights)[:, 0]
        for row, part, weights in self._free:
            poses[row] += q[part] @ weights
        return poses
