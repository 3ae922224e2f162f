"""Checks that stand between a caller's arrays and a kernel, which checks no bounds."""

import numpy as np
from numpy.typing import ArrayLike

from rig_nodes.model.errors import InputError


def as_vectors(name: str, values: ArrayLike, size: int) -> np.ndarray:
    """Return `values` as a C-ordered float array of shape (..., size)."""
    try:
        array = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.shape[-1:] != (size,):
        raise InputError(f"{name} has shape {array.shape}; it must be ({size},) or (..., {size})")
    return array


def as_output(out: np.ndarray | None, shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """Return `out` if a kernel may write a result of this shape into it, or a new array if it is None."""
    if out is None:
        return np.empty(shape, dtype)
    if not (isinstance(out, np.ndarray) and out.shape == shape and out.dtype == dtype and out.flags.carray):
        raise InputError(f"out must be a writable, C-ordered {np.dtype(dtype)} array of shape {shape}")
    return out
