"""Compose tf messages the way a listener would, with SciPy's rotations."""

import numpy as np
from scipy.spatial.transform import Rotation


def world_poses(*messages):
    """Return each frame's 4x4 pose in `world`, from TFMessages."""
    edges = {edge.child_frame_id: edge for message in messages for edge in message.transforms}
    poses = {"world": np.eye(4)}

    def place(frame):
        if frame not in poses:
            position, rotation = edges[frame].transform.translation, edges[frame].transform.rotation
            local = np.eye(4)
            local[:3, :3] = Rotation.from_quat([rotation.x, rotation.y, rotation.z, rotation.w]).as_matrix()
            local[:3, 3] = position.x, position.y, position.z
            poses[frame] = place(edges[frame].header.frame_id) @ local
        return poses[frame]

    for frame in edges:
        place(frame)
    return poses
