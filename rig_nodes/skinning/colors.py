"""Colours for a skin: weight maps, textures sampled at the vertices, and baked lighting."""

import io

import numpy as np

from rig_nodes.model.errors import InputError
from rig_nodes.model.mesh import Mesh
from rig_nodes.model.rotations import unit

_WEIGHT_STOPS = (0.0, 0.125, 0.375, 0.625, 0.875, 1.0)
_WEIGHT_COLORS = np.array([(0, 0, 0.5), (0, 0, 1), (0, 1, 1), (1, 1, 0), (1, 0, 0), (0.5, 0, 0)])

# A key, a fill and a back light, so that a body reads from every side.
_LIGHTS = unit([(0.7, 0.45, 0.65), (0.35, -0.9, 0.2), (-0.9, 0.25, 0.4)]).astype(np.float32)
_STRENGTHS = np.array([0.5, 0.24, 0.4], np.float32)
_AMBIENT, _SKY = 0.5, 0.07


def weight_colors(weights: np.ndarray) -> np.ndarray:
    """Return (..., 3) colours from dark blue at 0, through cyan and yellow, to dark red at 1."""
    return np.stack([np.interp(weights, _WEIGHT_STOPS, channel) for channel in _WEIGHT_COLORS.T], axis=-1)


def brightness(normals: np.ndarray) -> np.ndarray:
    """Return the light, up to 1, that falls on (n, 3) unit normals in a world with z up."""
    light = np.maximum(normals @ _LIGHTS.T, 0) @ _STRENGTHS + _SKY * normals[:, 2] + _AMBIENT
    return np.minimum(light, 1)


def surface_colors(mesh: Mesh, triangles: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the (n, 3) colours, texture included, in the given triangles at (n, 3) barycentric shares."""
    corners = mesh.triangles[triangles]
    colors = np.einsum("nk,nkc->nc", shares, mesh.colors[corners])
    for number, texture in enumerate(mesh.textures):
        chosen = mesh.triangle_textures[triangles] == number
        if chosen.any():
            pixels = _decode(texture.data)
            uvs = np.einsum("nk,nkc->nc", shares[chosen], mesh.uvs[corners[chosen]])
            column, row = (uvs % 1 * (np.array(pixels.shape[1::-1]) - 1e-6)).astype(int).T
            colors[chosen] *= pixels[row, column] / 255
    return colors


def _decode(data: bytes) -> np.ndarray:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data)) as image:
            image.thumbnail((512, 512))  # a vertex stands for many pixels
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"a texture of the mesh is not a readable image: {error}; export it again") from None
