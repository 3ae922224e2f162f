"""Where results that are slow to make, and can be made again, are kept."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def cache_folder() -> Path:
    """Return a folder that is deleted together with Numba's cache."""
    if os.environ.get("NUMBA_CACHE_DIR"):
        folder = Path(os.environ["NUMBA_CACHE_DIR"]) / "rig_nodes"
    elif os.access(_PACKAGE, os.W_OK):
        folder = _PACKAGE / "__pycache__"
    else:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "numba/rig_nodes"
    folder.mkdir(parents=True, exist_ok=True)
    return folder
