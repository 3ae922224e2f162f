"""Mesh files of any kind to one `Mesh`, in the file's own units and axes."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from rig_nodes.formats.description import find_file
from rig_nodes.formats.gltf import gltf_mesh
from rig_nodes.formats.gltf_document import MOST_BYTES, GltfDocument
from rig_nodes.formats.images import texture_from_image
from rig_nodes.formats.mesh_checks import check_obj, checked_ply, checked_stl
from rig_nodes.formats.text import read_bytes, read_text
from rig_nodes.model.errors import InputError, unknown_name
from rig_nodes.model.mesh import Mesh, area_vectors, join
from rig_nodes.skinning.creases import shade_by_angle

GLTF_SUFFIXES = (".gltf", ".glb", ".vrm")
MESH_SUFFIXES = (".obj", ".stl", ".ply", ".dae", *GLTF_SUFFIXES)

# MakeHuman's names for the proxy clothes and joint markers that it saves beside the body.
_HELPER_GROUP = re.compile(r"(helper|joint)-")

logging.getLogger("trimesh").addHandler(logging.NullHandler())


def read_mesh(path: str | Path, notes: list[str] | None = None) -> Mesh:
    """Return all of a file's surfaces, with their colours, and with its bones if it is skinned.

    With a list for `notes`, helper shapes that are no part of the figure are left out, and noted there.
    """
    file = Path(path)
    suffix = file.suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise unknown_name("kind of mesh file", suffix, MESH_SUFFIXES, str(path))
    with reading(path):
        if suffix in GLTF_SUFFIXES:
            mesh = gltf_mesh(GltfDocument(file))
        elif suffix == ".dae":
            from rig_nodes.formats.collada import collada_mesh

            mesh = collada_mesh(file)
        else:
            mesh = _plain_mesh(file, notes)
        if not 0 < np.abs(area_vectors(mesh.vertices, mesh.triangles)).sum() < 1e60:
            raise InputError("its triangles have no area, or an absurd one; check its scale")
    return mesh


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Name the file in every error, and word whatever its parser trips over."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from None
    except Exception as error:  # on a damaged file the parsers raise anything
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise InputError(f"{path}: the file is damaged ({cause[:120]}); export it again") from None


class _Beside:
    """Gives trimesh the material and texture files that a mesh names."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, name: str) -> bytes:
        file = find_file(name, self._folder) or find_file(re.split(r"[\\/]", name)[-1], self._folder)
        if file is None:
            raise FileNotFoundError(name)
        return (
            read_text(file, MOST_BYTES).encode()
            if name.lower().endswith(".mtl")
            else read_bytes(file, MOST_BYTES)
        )

    __getitem__ = get


def _plain_mesh(file: Path, notes: list[str] | None) -> Mesh:
    import trimesh

    kind = file.suffix.lower()[1:]
    if kind == "obj":
        text = read_text(file, MOST_BYTES).replace("\\\n", " ")
        text = re.sub(r"(?m)^v.*,.*", lambda line: line[0].replace(",", "."), text)
        check_obj(text)
        text = re.sub(r"(?m)^ | $| ?#.*", "", re.sub(r"[ \t]{2,}|\t", " ", text))
        data = (text if notes is None else _without_helpers(text, notes)).encode()
    else:
        data = read_bytes(file, MOST_BYTES).removeprefix(b"\xef\xbb\xbf")
        if not data:
            raise InputError("the file is empty")
        data = (checked_stl if kind == "stl" else checked_ply)(data)
    resolver: Any = _Beside(file.absolute().parent)
    loaded: Any = trimesh.load(BytesIO(data), kind, resolver, process=False)
    parts = loaded.geometry.values() if isinstance(loaded, trimesh.Scene) else [loaded]
    meshes = [_from_trimesh(part) for part in parts if len(getattr(part, "faces", ()))]
    if not meshes:
        raise InputError("it has no faces; export it as a surface, not as points")
    return shade_by_angle(join(meshes))


def _without_helpers(text: str, notes: list[str]) -> str:
    groups = re.split(r"(?m)^(?=[go] )", text)
    helpers = {i for i, group in enumerate(groups) if _HELPER_GROUP.match(group, 2)}
    if not helpers or all(i in helpers for i, group in enumerate(groups) if "\nf " in group):
        return text
    count = len({groups[i].partition("\n")[0] for i in helpers})
    notes.append(f"left out {count} groups named helper-* or joint-*")
    return "".join(re.sub(r"(?m)^f .*\n?", "", g) if i in helpers else g for i, g in enumerate(groups))


def _from_trimesh(part: Any) -> Mesh:
    visual, vertices, faces = part.visual, np.asarray(part.vertices), np.asarray(part.faces)
    if visual.kind == "vertex":
        return Mesh(vertices, faces, visual.vertex_colors[:, :3] / 255)
    if visual.kind == "face":
        colors = np.repeat(visual.face_colors[:, :3] / 255, 3, axis=0)
        return Mesh(vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3), colors)
    material = getattr(visual, "material", None)
    image = getattr(material, "image", None)
    # For UVs without a material, trimesh makes up one with a 2 by 2 image.
    if image is not None and image.size != (2, 2) and visual.uv is not None:
        uvs = np.nan_to_num(visual.uv[:, :2]) * (1, -1) + (0, 1)
        textures = (texture_from_image(image),)
        return Mesh(vertices, faces, np.ones(3), np.empty(0), uvs, textures, np.zeros(len(faces), int))
    if material is not None and "kd" in material.kwargs:
        return Mesh(vertices, faces, material.diffuse[:3] / 255)
    return Mesh(vertices, faces)
