"""Stretches of frames in which something holds."""

import numpy as np


def runs(mask: np.ndarray) -> list[slice]:
    """Return the unbroken stretches of a (frames,) mask that are true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
