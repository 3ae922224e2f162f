"""Where results that are slow to make, and can be made again, are kept."""

import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from rig_nodes.formats.output import write_text
from rig_nodes.model.errors import InputError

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


def remembered(key: bytes, make: Callable[[], str], holds: Callable[[str], bool] = bool) -> str:
    """Return `make()`, or the text that it gave for this key before, if that still `holds`. 256 are kept."""
    digest = sha256(key).hexdigest()
    with suppress(OSError, ValueError):
        stored, _, text = (cache_folder() / f"text_{digest[:2]}").read_bytes().decode().partition("\n")
        if stored == digest and holds(text):
            return text
    text = make()
    with suppress(OSError, InputError):  # a full disk only makes the next start slow
        write_text(cache_folder() / f"text_{digest[:2]}", f"{digest}\n{text}")
    return text
