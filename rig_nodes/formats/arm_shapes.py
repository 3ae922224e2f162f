"""Capsules that hold every collision shape of an arm's URDF."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rig_nodes.control.arm import Gripper, arm_links
from rig_nodes.control.capsules import Capsule, enclosing_capsule, enclosing_capsules
from rig_nodes.formats.visuals import shape_mesh
from rig_nodes.kinematics.poses import link_poses
from rig_nodes.model.errors import InputError
from rig_nodes.model.mesh import Mesh, join
from rig_nodes.model.rotations import invert, transform_points
from rig_nodes.model.skeleton import Skeleton

_COVERED = 0.002  # m by which a shape may stick out of the given capsules
_CLOSURES = 7


def capsules_around(
    skeleton: Skeleton,
    base: str,
    tool: str,
    home: np.ndarray,
    gripper: Gripper | None,
    given: Sequence[Capsule],
) -> list[Capsule]:
    """Return the given capsules, and more for each link that sticks out of them, in the base's frame.

    A finger's capsule holds it from open to closed. Where a mesh file is absent, the given capsules must do.
    """
    carriers = [skeleton.link_index(base), *arm_links(skeleton, base, tool)]
    q = np.tile(skeleton.neutral(), (_CLOSURES, 1))
    q[:, skeleton.q_index[carriers[1:]]] = home
    if gripper:
        fingers = [skeleton.joint_index(name) for name in gripper.joints]
        q[:, fingers] = np.linspace(gripper.open, gripper.closed, _CLOSURES)[:, None]
    poses = link_poses(skeleton, q)
    poses = invert(poses[0, carriers[0]]) @ poses

    capsules = list(given)
    files: dict[str, Mesh] = {}
    for index, link in enumerate(skeleton.links):
        body = next((carriers.index(i) for i in skeleton.ancestors(index) if i in carriers), None)
        if body is None:
            continue
        own = [capsule for capsule in given if capsule.body == body]
        shapes = [shape for shape in link.collisions or link.visuals if all(shape.size)]
        present = [shape for shape in shapes if shape.kind != "mesh" or Path(shape.mesh).is_file()]
        if len(present) < len(shapes) and not own:
            absent = next(shape.mesh for shape in shapes if shape not in present)
            raise InputError(
                f"cannot find {absent}; source its workspace, or list capsules for '{link.name}'"
            )
        if not present:
            continue
        mesh = join([shape_mesh(shape, files) for shape in present])
        moves = not np.allclose(poses[0, index], poses[-1, index])
        points = transform_points(poses[: None if moves else 1, index, None], mesh.vertices)
        if own and np.min([capsule.excess(points.reshape(-1, 3)) for capsule in own], 0).max() <= _COVERED:
            continue
        capsules += (
            [enclosing_capsule(body, points)]
            if moves
            else enclosing_capsules(body, points[0, mesh.triangles])
        )
    if not any(capsule.body == len(carriers) - 1 for capsule in capsules):
        raise InputError("the last link has no shape, so nothing could keep it off the table; list capsules")
    return capsules
