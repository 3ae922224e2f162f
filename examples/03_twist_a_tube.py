"""A tube twisted by 150° pinches under linear blending, and keeps its radius under dual quaternions."""

import numpy as np
from scipy.spatial.transform import Rotation

import rig_nodes as rig

height, angle = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 1, 21), np.radians(range(0, 360, 15))))
vertices = np.column_stack([np.cos(angle), np.sin(angle), height])
skin = rig.Skin(
    vertices, bones=np.tile([0, 1], (len(height), 1)), weights=np.column_stack([1 - height, height])
)

transforms = np.array([np.eye(4), np.eye(4)])
transforms[1, :3, :3] = Rotation.from_euler("z", 150, degrees=True).as_matrix()
for method in "linear", "dual_quaternion":
    radii = np.linalg.norm(skin.deform(transforms, method)[:, :2], axis=1)
    print(f"{method}: narrowest radius {radii.min():.3f}")
