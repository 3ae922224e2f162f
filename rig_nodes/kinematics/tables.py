"""A skeleton packed into the one array that the kinematic kernels read."""

import numpy as np

from rig_nodes.model.skeleton import Skeleton

FIXED, REVOLUTE, PRISMATIC, PLANAR, FLOATING = range(5)
_KINDS = {
    "fixed": FIXED,
    "revolute": REVOLUTE,
    "continuous": REVOLUTE,
    "prismatic": PRISMATIC,
    "planar": PLANAR,
    "floating": FLOATING,
}

# A link's row starts with three 4x4 matrices. A hinge's parent_from_link is constant + sin(q) sine +
# cos(q) cosine, and a slider's is constant + q sine. Indices are stored as floats, since every further
# array argument would cost a call about as much as ten links do.
PARENT, KIND, Q_INDEX, V_INDEX, MULTIPLIER, OFFSET = range(48, 54)
AXIS, PLANE_X, PLANE_Y = 54, 57, 60
_WIDTH = 64


def link_table(skeleton: Skeleton) -> np.ndarray:
    """Return the (links, 64) table. Get it through `skeleton.derived(link_table)`."""
    table = np.zeros((len(skeleton.links), _WIDTH))
    for row, link in zip(table, skeleton.links, strict=True):
        joint, kind = link.joint, _KINDS[link.joint.kind]
        constant, sine, cosine = motion = np.zeros((3, 4, 4))
        constant[:] = np.eye(4)
        if kind in (REVOLUTE, PLANAR):  # Rodrigues' formula
            constant[:3, :3] = np.outer(joint.axis, joint.axis)
            sine[:3, :3] = np.cross(np.eye(3), joint.axis)
            cosine[:3, :3] = np.eye(3) - constant[:3, :3]
        elif kind == PRISMATIC:
            sine[:3, 3] = joint.axis
        row[:PARENT] = (joint.parent_from_joint @ motion).ravel()
        row[KIND] = kind
        row[AXIS:PLANE_X] = joint.axis
        if kind == PLANAR:
            row[PLANE_X : PLANE_Y + 3] = (joint.plane() @ joint.parent_from_joint[:3, :3].T).ravel()
    table[:, PARENT], table[:, Q_INDEX], table[:, V_INDEX] = (
        skeleton.parents,
        skeleton.q_index,
        skeleton.v_index,
    )
    table[:, MULTIPLIER], table[:, OFFSET] = skeleton.multiplier, skeleton.offset
    return table
