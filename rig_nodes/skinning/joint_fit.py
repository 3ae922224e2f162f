"""Whether a hinge's axis and pivot fit the mesh about it.

Where two rigid links turn on each other, their surfaces are round about the true axis: every normal there
meets the axis or runs along it. A soft skin shows no axis, but its pivot must lie within the bend.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from rig_nodes.model.mesh import Mesh, area_vectors
from rig_nodes.model.rotations import transform_points, unit
from rig_nodes.model.skeleton import Skeleton
from rig_nodes.skinning.bones import skeleton_bones

_SAMPLES, _SEAT_SAMPLES, _TRIALS = 12_000, 500, 10
_SEAT_DEPTHS = 0.15, 0.4, 1.0  # of the thinner link's half thickness: how near to the other link a seat is
_SLIP = math.sin(math.radians(4))  # how far a normal may lean into the turn
_RIM = 0.9  # a normal whose cosine with the axis is below this says where the pivot is
_ROUND = 0.6  # the least share of a seat that is round about an axis, times that of its rim
_PERFECT = 0.95
_WORST_ANGLE = math.radians(6)
_WORST_OFFSET = 0.12  # of the rim's radius


@dataclass(frozen=True)
class Fit:
    """What the mesh says of one joint. `fault` is empty if nothing is wrong, and `basis` if nothing shows."""

    basis: str = ""
    fault: str = ""
    angle: float = math.nan  # rad, between the joint's axis and the mesh's
    offset: float = math.nan  # m, from the joint's axis to the middle of the seat or the bend


@dataclass(frozen=True)
class _Seat:
    axis: np.ndarray
    centre: np.ndarray
    radius: float
    share: float  # of the surface that is round about it


def joint_fits(mesh: Mesh, skeleton: Skeleton, machine: bool = True) -> dict[int, Fit]:
    """Judge each turning joint of a mesh bound to the skeleton's links. The keys are the links.

    Only a `machine` has seats: the pieces of a wooden mannequin are round, and say nothing of its axes.
    """
    below = skeleton_bones(skeleton).below
    body = np.arange(len(skeleton.links))  # the first link of those that are fixed to each other
    for index, link in enumerate(skeleton.links):
        if link.parent >= 0 and link.joint.kind == "fixed":
            body[index] = body[link.parent]
    owner = body[mesh.rig.bones[mesh.triangles, 0]]
    fits = {}
    for index, link in enumerate(skeleton.links):
        if link.parent < 0 or link.joint.kind not in ("revolute", "continuous"):
            continue
        moving = (mesh.rig.weights * below[index][mesh.rig.bones]).sum(axis=1)
        bend = (moving > 0.2) & (moving < 0.8)
        sides = [np.flatnonzero((owner == body[k]).all(axis=1)) for k in (link.parent, index)]
        joined = (below[index][owner].any(axis=1) & ~below[index][owner].all(axis=1)).any()
        if (joined or not machine) and bend.sum() >= 6:
            fits[index] = _soft_fit(mesh.vertices[bend], mesh.rig.bind_poses[index, :3, 3])
        else:
            fits[index] = _rigid_fit(mesh, skeleton, index, sides) if machine else Fit()
    return fits


def _soft_fit(bend: np.ndarray, pivot: np.ndarray) -> Fit:
    middle = (bend.min(axis=0) + bend.max(axis=0)) / 2
    offset = float(np.linalg.norm(pivot - middle))
    outside = offset > np.linalg.norm(bend - middle, axis=1).max()
    fault = f"its pivot is {1000 * offset:.0f} mm from the middle of where the skin bends" if outside else ""
    return Fit("bend", fault, offset=offset)


def _rigid_fit(mesh: Mesh, skeleton: Skeleton, index: int, sides: list[np.ndarray]) -> Fit:
    link, rig, random = skeleton.links[index], mesh.rig, np.random.default_rng(0)
    if not all(area_vectors(mesh.vertices, mesh.triangles[side]).any() for side in sides):
        return Fit()
    # Each side is taken in the joint's own frame on that side, where the axis passes through the origin.
    frames = np.linalg.inv(
        [rig.bind_poses[link.parent] @ link.joint.parent_from_joint, rig.bind_poses[index]]
    )
    bound, normals = zip(*(_sample(mesh, side, random) for side in sides), strict=True)
    local = [transform_points(frame, points) for frame, points in zip(frames, bound, strict=True)]
    thickness = min(np.linalg.eigvalsh(np.cov(points.T))[0] * 3 for points in bound) ** 0.5
    # A wrong axis tilts the links apart in every pose but the one that they were drawn in: zero, or as bound.
    gaps = max(
        (_gaps(pair[0], pair[1], thickness) for pair in (local, bound)),
        key=lambda pair: np.sum(pair < thickness / 4),
    )
    fits = []
    for frame, points, normal, gap in zip(frames, local, normals, gaps, strict=True):
        choices = _possible_seats(gap / thickness, np.linalg.norm(points, axis=1))
        normal, seats = normal @ frame[:3, :3].T, []
        for near in choices:
            seats += _round_seats(points[near], normal[near], link.joint.axis, random)
            if any(seat.share > _PERFECT for seat in seats):
                break
        if seats:
            fits.append(_judged(max(seats, key=lambda seat: seat.share), link.joint.axis))
    return max(fits, key=lambda fit: (bool(fit.fault), fit.angle), default=Fit())


def _sample(mesh: Mesh, triangles: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return points spread evenly over some triangles, in random order, and their normals."""
    corners = mesh.triangles[triangles]
    areas = np.linalg.norm(area_vectors(mesh.vertices, corners), axis=1)
    corners = corners[random.choice(len(corners), _SAMPLES, p=areas / areas.sum())]
    shares = random.dirichlet(np.ones(3), _SAMPLES)
    points, normals = (np.einsum("nk,nkc->nc", shares, x[corners]) for x in (mesh.vertices, mesh.normals))
    return points, unit(normals)


def _gaps(first: np.ndarray, second: np.ndarray, most: float) -> np.ndarray:
    """Return (2, n): how far each side's points are from the other side, or infinity beyond `most`."""
    pairs = (first, second), (second, first)
    return np.array(
        [cKDTree(b, balanced_tree=False).query(a, eps=0.1, distance_upper_bound=most)[0] for a, b in pairs]
    )


def _possible_seats(gaps: np.ndarray, radii: np.ndarray) -> Iterator[np.ndarray]:
    """Yield sets of points near the other link. Of links that lie side by side, the inner part may do."""
    for depth in _SEAT_DEPTHS:
        near = np.flatnonzero(gaps < depth)
        if len(near) >= 100:
            yield near[:_SEAT_SAMPLES]
            yield near[radii[near] <= np.median(radii[near])][:_SEAT_SAMPLES]


def _round_seats(
    points: np.ndarray, normals: np.ndarray, given: np.ndarray, random: np.random.Generator
) -> list[_Seat]:
    """Return the axes, of some that are tried, that most of a surface is round about."""
    # A flat face's normal runs along the axis, and a rim's two normals are both across it.
    first, second = normals[random.integers(len(points), size=(2, _TRIALS))]
    trials = [given, *first, *unit(np.cross(first, second))]
    return [seat for axis in trials if (seat := _seat_about(points, normals, axis))]


def _seat_about(points: np.ndarray, normals: np.ndarray, axis: np.ndarray) -> _Seat | None:
    """Return the line in a given direction that most of a surface is round about, if there is one."""
    rim = np.abs(normals @ axis) < _RIM
    if rim.sum() < 40 or not axis.any():
        return None
    tangents, centre = unit(np.cross(axis, normals[rim])), points[rim].mean(axis=0)
    if np.linalg.norm(tangents.mean(axis=0)) > 0.7:
        return None
    for _ in range(6):  # the point that the rim's normals pass nearest to, heeding strays less each time
        offsets = points[rim] - centre
        miss = (tangents * offsets).sum(axis=1)
        weighted = tangents / (np.abs(miss) + 0.01 * np.abs(offsets).mean() + 1e-12)[:, None]
        centre = centre + np.linalg.lstsq(weighted.T @ tangents, weighted.T @ miss, rcond=1e-6)[0]
    turning = np.cross(axis, points - centre)
    fitting = np.abs((unit(turning) * normals).sum(axis=1)) < _SLIP
    # Flat faces are round about their normal too. Only a rim that goes all the way about makes a seat.
    spread = tangents[fitting[rim]]
    share = float(fitting.mean() * fitting[rim].mean())
    if share < _ROUND or np.linalg.norm(spread.mean(axis=0)) > 0.45:
        return None
    radius = np.linalg.norm(turning[rim & fitting], axis=1).mean()
    return _Seat(axis, centre, float(radius), share)


def _judged(seat: _Seat, axis: np.ndarray) -> Fit:
    angle = math.acos(min(abs(float(seat.axis @ axis)), 1.0))
    offset = float(np.linalg.norm(np.cross(axis, seat.centre)))
    fault = ""
    if angle > _WORST_ANGLE:
        fault = f"its axis is {math.degrees(angle):.0f}° from the one that the mesh is round about"
    elif offset > _WORST_OFFSET * seat.radius:
        fault = f"its axis passes {1000 * offset:.0f} mm from the middle of its round seat"
    return Fit("seat", fault, angle, offset)
