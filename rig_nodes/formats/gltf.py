"""glTF, GLB and VRM scenes to one `Mesh`, in the file's own units and axes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rig_nodes.formats.gltf_document import MOST_ELEMENTS, GltfDocument
from rig_nodes.formats.images import srgb_from_linear, texture_from_bytes
from rig_nodes.formats.mesh_checks import checked_transforms
from rig_nodes.model.errors import InputError
from rig_nodes.model.mesh import Binding, Mesh, Texture, checked_indices, join, strongest_four
from rig_nodes.model.rotations import matrix_from_rpy
from rig_nodes.skinning.bake import bake, bare_binding
from rig_nodes.skinning.creases import shade_by_angle

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
MOST_PARTS = 20_000
TOO_MUCH = f"it has more than {MOST_PARTS:,} parts or {MOST_ELEMENTS // 3:,} triangles; simplify it"

# A primitive in its own space, with (V, 4) nodes and weights if it is skinned.
_Part = tuple[Mesh, tuple[np.ndarray, np.ndarray] | None]


def gltf_mesh(document: GltfDocument) -> Mesh:
    """Return the default scene. A skinned one stands as it was bound, and its loose parts ride on bones."""
    parts = _parts(document)
    inverse_binds = {node: _inverse_binds(document, node) for node in parts}
    poses = _bind_poses(document, parts, inverse_binds)
    skins = {document.nodes[node]["skin"] for node in parts if "skin" in document.nodes[node]}
    bone_of, rig = _bones(document, skins, poses)
    meshes = []
    for node, primitives in parts.items():
        for mesh, influences in primitives:
            if influences is None:
                mesh = mesh.moved(poses[node])
                influences = np.full((len(mesh.vertices), 1), node), np.ones((len(mesh.vertices), 1))
            else:
                mesh = bake(mesh, poses @ inverse_binds[node], *influences)
            binding = rig and replace(rig, bones=bone_of[influences[0]], weights=influences[1])
            meshes.append(replace(mesh, binding=binding))
    return join(meshes)


def _parts(document: GltfDocument) -> dict[int, list[_Part]]:
    """Return the triangles of each node in the scene, the largest node first."""
    textures: dict[tuple[int, bool], Texture | None] = {}
    parts: dict[int, list[_Part]] = defaultdict(list)
    for index, primitive in _shown_primitives(document):
        node = document.nodes[index]
        morph = node.get("weights", document.item("meshes", node["mesh"]).get("weights", []))
        parts[index].append(_primitive(document, node, primitive, morph, textures))
    if not parts:
        raise InputError("it has no triangles; export it with its meshes")
    return dict(sorted(parts.items(), key=lambda item: -sum(len(mesh.vertices) for mesh, _ in item[1])))


def _shown_primitives(document: GltfDocument) -> list[tuple[int, dict[str, Any]]]:
    """Return the scene's surfaces with their nodes. Nodes share meshes, so a small file can hold many."""
    shown = set(document.parents)
    if document.json.get("scenes"):
        shown = set(document.item("scenes", document.json.get("scene", 0)).get("nodes", []))
    found, elements = [], 0
    for index, parent in document.parents.items():
        if index not in shown and parent not in shown:
            continue
        shown.add(index)
        node = document.nodes[index]
        mesh = document.item("meshes", node["mesh"]) if "mesh" in node else {}
        for primitive in mesh.get("primitives", []):
            if (mode := primitive.get("mode", _TRIANGLES)) not in (_TRIANGLES, _STRIP, _FAN):
                continue
            found.append((index, primitive))
            position = primitive["attributes"]["POSITION"]
            vertices, corners = (
                max(document.item("accessors", each)["count"], 0)
                for each in (position, primitive.get("indices", position))
            )
            # A skinned part has a transform for every node.
            elements += max(
                vertices, corners * (1 if mode == _TRIANGLES else 3), len(document.nodes) * ("skin" in node)
            )
            if len(found) > MOST_PARTS or elements > MOST_ELEMENTS:
                raise InputError(TOO_MUCH)
    return found


def _primitive(
    document: GltfDocument,
    node: dict[str, Any],
    primitive: dict[str, Any],
    morph: list[float],
    textures: dict[tuple[int, bool], Texture | None],
) -> _Part:
    attributes = primitive["attributes"]
    vertices = document.accessor(attributes["POSITION"]).astype(float)
    for share, target in zip(morph, primitive.get("targets", []), strict=False):
        if share and "POSITION" in target:
            vertices += share * document.accessor(target["POSITION"])
    corners = (
        document.accessor(primitive["indices"])[:, 0] if "indices" in primitive else range(len(vertices))
    )
    triangles = _triangles(np.asarray(corners), primitive.get("mode", _TRIANGLES))
    look = _look(document, primitive, textures)
    if "textures" in look:
        look["triangle_textures"] = np.zeros(len(triangles), int)
    if "NORMAL" in attributes:
        look["normals"] = np.nan_to_num(document.accessor(attributes["NORMAL"]))
    mesh = Mesh(vertices, triangles, **look)
    if "skin" in node and "JOINTS_0" in attributes:
        joints = checked_indices(
            "joints", document.item("skins", node["skin"])["joints"], 0, len(document.nodes)
        )
        sets = [n for n in range(8) if f"JOINTS_{n}" in attributes]
        slots, weights = (
            np.hstack([document.accessor(attributes[f"{kind}_{n}"]) for n in sets])
            for kind in ("JOINTS", "WEIGHTS")
        )
        slots, weights = strongest_four(np.maximum(weights.astype(float), 0), np.where(weights > 0, slots, 0))
        weights[weights.sum(axis=1) == 0, 0] = 1  # viewers draw a vertex without weights on the first joint
        # This binding only carries the weights through the splitting and dropping of vertices.
        carrier = bare_binding(
            [""] * len(joints), [-1] * len(joints), np.tile(np.eye(4), (len(joints), 1, 1))
        )
        mesh = replace(mesh, binding=replace(carrier, bones=slots, weights=weights))
    mesh = mesh.subset(np.arange(len(triangles))) if "NORMAL" in attributes else shade_by_angle(mesh)
    return mesh, (joints[mesh.rig.bones], mesh.rig.weights) if mesh.binding else None


def _triangles(corners: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    i = np.arange(max(len(corners) - 2, 0))
    order = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == _STRIP else (i + 1, i + 2, 0 * i)
    return corners[np.stack(order, axis=1)]


def _look(
    document: GltfDocument, primitive: dict[str, Any], textures: dict[tuple[int, bool], Texture | None]
) -> dict[str, Any]:
    """Return a primitive's colours, UVs and texture, as arguments of `Mesh`."""
    attributes, look = primitive["attributes"], dict[str, Any]()
    material = document.item("materials", primitive["material"]) if "material" in primitive else {}
    surface = material.get("pbrMetallicRoughness", {})
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    color = np.array(surface.get("baseColorFactor", older.get("diffuseFactor", (1, 1, 1))), float)[:3]
    if "COLOR_0" in attributes:
        color = color * document.accessor(attributes["COLOR_0"])[:, :3]
    if material or "COLOR_0" in attributes:
        look["colors"] = srgb_from_linear(color)
    use = surface.get("baseColorTexture", older.get("diffuseTexture"))
    if use is None:
        return look
    placement = use.get("extensions", {}).get("KHR_texture_transform", {})
    uv_set = f"TEXCOORD_{placement.get('texCoord', use.get('texCoord', 0))}"
    texture = document.item("textures", use["index"])
    source = texture.get("source", texture.get("extensions", {}).get("EXT_texture_webp", {}).get("source"))
    if source is None or uv_set not in attributes:
        return look
    key = source, material.get("alphaMode", "OPAQUE") != "OPAQUE"
    if key not in textures:
        data = document.image(source)
        textures[key] = texture_from_bytes(data, keep_alpha=key[1]) if data else None
    if textures[key]:
        turn = matrix_from_rpy((0, 0, placement.get("rotation", 0)))[:2, :2]
        uvs = np.nan_to_num(document.accessor(attributes[uv_set])) * placement.get("scale", 1.0)
        look.update(uvs=uvs @ turn + placement.get("offset", 0.0), textures=(textures[key],))
    return look


def _inverse_binds(document: GltfDocument, node: int) -> np.ndarray:
    """Return joint_from_mesh for a skinned node, (nodes, 4, 4), by each joint's node."""
    if "skin" not in document.nodes[node]:
        return np.broadcast_to(np.eye(4), (len(document.nodes), 4, 4))
    matrices = np.tile(np.eye(4), (len(document.nodes), 1, 1))
    skin = document.item("skins", document.nodes[node]["skin"])
    if "inverseBindMatrices" in skin:
        columns = document.accessor(skin["inverseBindMatrices"])[: len(skin["joints"])]
        matrices[skin["joints"]] = columns.reshape(-1, 4, 4).transpose(0, 2, 1)
    return matrices


def _bind_poses(
    document: GltfDocument, parts: dict[int, list[_Part]], inverse_binds: dict[int, np.ndarray]
) -> np.ndarray:
    """Return each node's (4, 4) pose with the skins unbent, and their top joints where the scene has them.

    The node tree often holds one frame of an animation. Exporters leave the inverse bind matrix of a joint
    without weights unset, so such a joint follows its parent.
    """
    owners: dict[int, int] = {}
    for node, primitives in parts.items():
        for _, influences in primitives:
            for joint in np.unique(influences[0][influences[1] > 0]) if influences else ():
                owners.setdefault(joint, node)
    poses = np.tile(np.eye(4), (len(document.nodes) + 1, 1, 1))  # the last is the roots' parent
    scene_from_mesh: dict[int, np.ndarray] = {}
    for node, parent in document.parents.items():
        poses[node] = poses[parent] @ document.parent_from_node(node)
        if node in owners:
            joint_from_mesh = inverse_binds[owners[node]][node]
            placement = scene_from_mesh.setdefault(owners[node], poses[node] @ joint_from_mesh)
            poses[node] = placement @ np.linalg.inv(joint_from_mesh)
    return checked_transforms(poses[:-1])


def _bones(
    document: GltfDocument, skins: Iterable[int], poses: np.ndarray
) -> tuple[np.ndarray, Binding | None]:
    """Return the bone that each node rides on, and the skins' bones, parents first, without weights."""
    joints = {joint for skin in skins for joint in document.item("skins", skin)["joints"]}
    joints.update(document.humanoid().values())
    bone_of = np.full(len(document.nodes) + 1, -1)
    parents: dict[int, int] = {}
    for node, parent in document.parents.items():
        bone_of[node] = len(parents) if node in joints else bone_of[parent]
        if node in joints:
            parents[node] = int(bone_of[parent])
    names = [document.names[node] for node in parents]
    rig = bare_binding(names, list(parents.values()), poses[list(parents)]) if parents else None
    return np.maximum(bone_of, 0), rig


def gltf_skeleton(document: GltfDocument) -> Binding | None:
    """Return the bones of a file that holds no mesh."""
    return _bones(document, range(len(document.json.get("skins", []))), _bind_poses(document, {}, {}))[1]
