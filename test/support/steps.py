import numpy as np

from rig_nodes.kinematics.steps import advance
from rig_nodes.kinematics.tables import link_table


def stepped(skeleton, q, step):
    """Return one pose moved by a velocity times a duration."""
    moved = np.array(q)
    advance(skeleton.derived(link_table), moved, np.array(step), moved.copy())
    return moved
