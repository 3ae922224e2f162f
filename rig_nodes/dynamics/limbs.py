"""Each limb's mass, centre and inertia from a skinned mesh, in any pose.

SciPy is imported where it is used, since the loads node seldom needs this, and must start quickly.
"""

from typing import Any

import numpy as np

from rig_nodes.dynamics.solids import as_solid, integrate, loose_edges, rims
from rig_nodes.model.errors import InputError
from rig_nodes.model.mesh import Mesh
from rig_nodes.model.rotations import invert, transform_points
from rig_nodes.skinning.skin import Skin
from rig_nodes.skinning.topology import distinct_rows


class Limbs:
    """A mesh cut into one closed solid for each bone. Neighbours share a cut, so the parts add up.

    `volumes` is (bones,) in the bind pose; it is zero for a bone that leads no solid piece of the mesh.
    `at_rest` holds those volumes, with the centres and the inertias at unit density, in the mesh's frame.
    """

    def __init__(self, mesh: Mesh) -> None:
        self._rig = rig = mesh.rig
        solid = as_solid(mesh.vertices, mesh.triangles)
        self.notes = solid.notes
        bones, weights = rig.bones[solid.sources], rig.weights[solid.sources]
        self._skin = Skin(solid.points, bones, weights)
        owners = _leading_bones(bones[solid.triangles], weights[solid.triangles], len(rig.names))
        while True:
            self._triangles, self._owners, self._means = _cut(solid.triangles, owners, len(solid.points))
            self.at_rest = self.volumes, _, inertias = self._integrate(solid.points)
            moments = np.linalg.eigvalsh(inertias)
            solid_enough = (self.volumes > 0) & (moments[:, 0] + moments[:, 1] > moments[:, 2])
            slivers = [bone for bone in np.unique(owners) if not solid_enough[bone]]
            if not slivers:
                return
            owners[owners == slivers[-1]] = self._heir(slivers[-1], owners)

    def inertials(self, poses: np.ndarray, masses: np.ndarray, method: str = "linear") -> np.ndarray:
        """Return (bones, 13): mass, centre, and inertia about it, in each bone's frame, for its rigid pose.

        A limb keeps its mass however the skin deforms it. One that is crushed flat becomes a point.
        """
        volumes, centers, inertias = self._integrate(self._skin.deform(self._rig.transforms(poses), method))
        whole = volumes > 0.1 * self.volumes
        bone_from_world = invert(poses)
        turn = bone_from_world[:, :3, :3]
        inertias = turn @ inertias @ turn.transpose(0, 2, 1)
        density = masses / np.where(whole, volumes, np.inf)
        local = transform_points(bone_from_world, centers) * whole[:, None]
        return np.column_stack([masses, local, density[:, None] * inertias.reshape(-1, 9)])

    def masses(self, total: float) -> np.ndarray:
        """Return the (bones,) shares of a total mass at one density."""
        return total * self.volumes / self.volumes.sum()

    def _integrate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        with_cuts = np.concatenate([points, self._means @ points])
        return integrate(with_cuts, self._triangles, self._owners, len(self._rig.names))

    def _heir(self, bone: int, owners: np.ndarray) -> int:
        """Return the bone that takes over a sliver: its nearest ancestor with a piece, or the largest."""
        present = np.setdiff1d(owners, [bone])
        if not len(present):
            raise InputError("the mesh passes through itself so that it has no inertia; repair it")
        for _ in self._rig.names:
            bone = self._rig.parents[bone]
            if bone < 0 or bone in present:
                break
        return bone if bone in present else present[self.volumes[present].argmax()]


def _leading_bones(bones: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Return the bone with the most weight on each triangle, from (T, 3, 4) bones and weights."""
    from scipy import sparse

    rows = np.repeat(np.arange(len(bones)), 12)
    shares = sparse.csr_matrix((weights.ravel(), (rows, bones.ravel())), (len(bones), count))
    return np.asarray(shares.argmax(axis=1)).ravel()


def _cut(triangles: np.ndarray, owners: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, Any]:
    """Close each owner's patch. Return all triangles, their owners, and a sparse map from old points to new.

    The seam between two limbs is fanned to its own middle. Where three meet that leaves a gap, which is
    fanned to the middle of all the seams there. Both sides get the same fans, so the cuts cancel.
    """
    from scipy import sparse

    means = sparse.identity(count, format="csr")
    for by_pair in True, False:
        edges, edge_owners = loose_edges(triangles, owners)
        if not len(edges):
            break
        pairs = np.zeros(len(edges), np.intp)
        if by_pair:
            twin = distinct_rows(np.sort(edges, axis=1))[1]
            sides = np.column_stack([np.bincount(twin, edge_owners), np.bincount(twin, edge_owners**2.0)])
            pairs = distinct_rows(sides)[1][twin]
        seam = rims(edges, pairs)
        shares = np.repeat(0.5 / np.bincount(seam)[seam], 2)
        middles = sparse.csr_matrix(
            (shares, (np.repeat(seam, 2), edges.ravel())), (seam.max() + 1, means.shape[0])
        )
        triangles = np.concatenate([triangles, np.column_stack([edges[:, ::-1], means.shape[0] + seam])])
        owners = np.concatenate([owners, edge_owners])
        means = sparse.vstack([means, middles @ means], format="csr")
    return triangles.astype(np.intp), owners.astype(np.intp), means[count:]
