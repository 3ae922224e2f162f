"""COLLADA (.dae) scenes to one `Mesh`, in the file's own units and axes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import collada
import numpy as np

from rig_nodes.formats.description import find_file
from rig_nodes.formats.gltf import MOST_PARTS, TOO_MUCH
from rig_nodes.formats.gltf_document import MOST_BYTES, MOST_ELEMENTS, MOST_NODES
from rig_nodes.formats.images import texture_from_bytes
from rig_nodes.formats.mesh_checks import checked_transforms
from rig_nodes.formats.numbers import parse_number
from rig_nodes.formats.text import MEGABYTE, read_bytes
from rig_nodes.model.errors import InputError
from rig_nodes.model.mesh import Binding, Mesh, Texture, join, strongest_four
from rig_nodes.skinning.bake import bare_binding
from rig_nodes.skinning.creases import shade_by_angle


def metres_per_unit(file: Path) -> float:
    """Return the unit that a file declares."""
    match = re.search(rb"<unit[^<>]*meter=[\"']([\d.eE+-]+)", read_bytes(file, MOST_BYTES)[:MEGABYTE])
    return parse_number(match[1].decode(), f"{file}, <unit>") if match else 1.0


def collada_mesh(file: Path) -> Mesh:
    """Return the default scene. A skinned one stands as it was bound."""
    harmless = [collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]
    data = read_bytes(file, MOST_BYTES)
    if (
        is_zipfile(BytesIO(data))
        and sum(each.file_size for each in ZipFile(BytesIO(data)).filelist) > MOST_BYTES
    ):
        raise InputError(f"it unpacks to more than {MOST_BYTES // MEGABYTE} MB; simplify it")
    document = collada.Collada(BytesIO(data), ignore=harmless)
    nodes = list(_walk(document.scene.nodes if document.scene else []))
    controllers = [node.controller for node, _, _ in nodes if isinstance(node, collada.scene.ControllerNode)]
    skins = [skin for skin in controllers if isinstance(skin, collada.controller.Skin)]
    _check_size([getattr(getattr(node, "controller", node), "geometry", None) for node, _, _ in nodes])
    rig, bone_numbers, bone_of = _rig(nodes, skins)
    textures: dict[str, Texture | None] = {}
    meshes = []
    for (node, _, pose), bone in zip(nodes, bone_of, strict=True):
        skin: Any = getattr(node, "controller", None)
        geometry = skin.geometry if skin in skins else getattr(node, "geometry", None)
        if geometry is None:
            continue
        materials = {material.symbol: material.target for material in node.materials}
        weights = _weights(skin, bone_numbers) if skin else None
        for primitive in geometry.primitives:
            primitive = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
            if not isinstance(primitive, collada.triangleset.TriangleSet) or not len(primitive):
                continue
            mesh = _surface(primitive, materials.get(primitive.material), file, textures)
            mesh = mesh.moved(checked_transforms(np.array(skin.bind_shape_matrix, float) if skin else pose))
            corners = primitive.vertex_index.ravel()
            if rig and weights:
                mesh = replace(
                    mesh, binding=replace(rig, bones=weights[0], weights=weights[1]).subset(corners)
                )
            elif rig:
                ones = np.ones((len(corners), 1), int)
                mesh = replace(mesh, binding=replace(rig, bones=max(bone, 0) * ones, weights=ones))
            meshes.append(mesh)
    if not meshes:
        cause = f" ({document.errors[0]!s:.200})" if document.errors else ""
        raise InputError(f"its scene has no triangles{cause}; export it with its meshes")
    return shade_by_angle(join(meshes))


def _walk(roots: list[Any]) -> Iterator[tuple[Any, int, np.ndarray]]:
    """Yield each node with its parent's number and its pose in the scene, parents first."""
    stack = [(node, -1, np.eye(4)) for node in reversed(roots)]
    for number in range(MOST_NODES):
        if not stack:
            return
        node, parent, pose = stack.pop()
        pose = pose @ getattr(node, "matrix", np.eye(4))
        stack += [(child, number, pose) for child in reversed(getattr(node, "children", []))]
        yield node, parent, pose
    raise InputError(f"it has more than {MOST_NODES:,} nodes; simplify it")


def _check_size(geometries: list[Any]) -> None:
    """Judge before any triangle is made: nodes share geometry, and polygons state their own sizes."""
    primitives = (each for geometry in geometries if geometry for each in geometry.primitives)
    corners = 0
    for parts, primitive in enumerate(primitives, 1):
        sizes = getattr(primitive, "vcounts", None)
        corners += 3 * (len(primitive) if sizes is None else int(np.abs(sizes - 2.0).sum()))
        if parts > MOST_PARTS or corners > MOST_ELEMENTS:
            raise InputError(TOO_MUCH)


def _rig(
    nodes: list[tuple[Any, int, np.ndarray]], skins: list[Any]
) -> tuple[Binding | None, dict[str, int], list[int]]:
    """Return the bones of all skins, their numbers by name, and the bone that each node rides on."""
    inverse_binds = {str(name): matrix for skin in skins for name, matrix in skin.joint_matrices.items()}
    numbers: dict[str, int] = {}
    parents, poses, bone_of = [], [], list[int]()
    for node, parent, _ in nodes:
        labels = [node.xmlnode.get(attribute) for attribute in ("sid", "id", "name")]
        name = next((label for label in labels if label in inverse_binds and label not in numbers), None)
        bone_of.append(bone_of[parent] if parent >= 0 else -1)
        if name is not None and isinstance(node, collada.scene.Node):
            parents.append(bone_of[-1])
            poses.append(np.linalg.inv(np.array(inverse_binds[name], float).reshape(4, 4)))
            bone_of[-1] = numbers[name] = len(numbers)
    if missing := inverse_binds.keys() - numbers.keys():
        raise InputError(f"its skin uses the joint '{min(missing)}', which the scene lacks; export both")
    rig = bare_binding(list(numbers), parents, checked_transforms(np.array(poses))) if numbers else None
    return rig, numbers, bone_of


def _weights(skin: Any, bone_numbers: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return (V, 4) bones and weights for the positions of a skin's geometry."""
    numbers = np.array([bone_numbers[str(name)] for name in np.ravel(skin.weight_joints.data)])
    values = np.ravel(skin.weights.data)
    bones = np.zeros((len(skin.vcounts), max(1, min(max(skin.vcounts), 64))), int)
    weights = np.zeros(bones.shape)
    for vertex, (joints, places) in enumerate(zip(skin.joint_index, skin.weight_index, strict=True)):
        bones[vertex, : len(joints)], weights[vertex, : len(joints)] = numbers[joints], values[places]
    weights[weights.sum(axis=1) == 0, 0] = 1
    return strongest_four(weights, bones)


def _surface(triangles: Any, material: Any, file: Path, textures: dict[str, Texture | None]) -> Mesh:
    """Return a triangle set with one vertex for each corner."""
    vertices = triangles.vertex[triangles.vertex_index.ravel()]
    mesh = Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))
    diffuse = material.effect.diffuse if material else None
    if isinstance(diffuse, tuple):
        mesh = replace(mesh, colors=np.array(diffuse[:3]))
    for offset, _, _, _, source in triangles.sources.get("COLOR", [])[:1]:
        mesh = replace(mesh, colors=source.data[triangles.index[..., offset].ravel(), :3])
    if not isinstance(diffuse, collada.material.Map) or not triangles.texcoordset:
        return mesh
    name = diffuse.sampler.surface.image.path
    if name not in textures:
        found = find_file(name, file.absolute().parent)
        textures[name] = texture_from_bytes(read_bytes(found, MOST_BYTES)) if found else None
    if (texture := textures[name]) is None:
        return mesh
    uvs = triangles.texcoordset[0][triangles.texcoord_indexset[0].ravel()] * (1, -1) + (0, 1)
    first = np.zeros(len(mesh.triangles), int)
    return replace(mesh, colors=np.ones(3), uvs=uvs, textures=(texture,), triangle_textures=first)
