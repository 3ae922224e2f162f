"""A posed mesh as RViz takes it: loose triangles, with the lighting in their colours."""

import numpy as np

from rig_nodes.model.mesh import Mesh
from rig_nodes.skinning.colors import brightness
from rig_nodes.skinning.skin import Skin


class ShadedSkin:
    """Poses an untextured, bound mesh. `colors` (V, 3) may be replaced between frames."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self.colors = mesh, mesh.colors
        self._skin = Skin(mesh.vertices, mesh.rig.bones, mesh.rig.weights, mesh.normals)
        self._corners = mesh.triangles.astype(np.intp)
        self._lit = np.ones((len(mesh.vertices), 4), np.float32)

    def triangles(self, poses: np.ndarray, method: str) -> tuple[np.ndarray, np.ndarray]:
        """Return (T, 3, 3) corners and their (T, 3, 4) float32 colours, for (B, 4, 4) bone poses."""
        transforms = self.mesh.rig.transforms(poses)
        light = brightness(self._skin.deform_normals(transforms, method))
        for channel in range(3):
            self._lit[:, channel] = self.colors[:, channel] * light
        vertices = self._skin.deform(transforms, method)
        return vertices.take(self._corners, axis=0), self._lit.take(self._corners, axis=0)
