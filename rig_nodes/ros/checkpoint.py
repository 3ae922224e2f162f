"""What a node keeps for its next life, so that being killed loses no calibration, switch or score."""

import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from rig_nodes.ros.environment import CHECKPOINT

RATE = 10.0  # Hz at which a state that changes all the time is saved


class Checkpoint:
    """A file in the launcher's private folder, which ends with the scene. A node run alone keeps nothing."""

    def __init__(self) -> None:
        # Made once: pathlib interns each new path's parts, and Python then copies its 2 MB table of them.
        path = os.environ.get(CHECKPOINT)
        self._path, self._scratch = Path(path) if path else None, Path(f"{path}.new")
        self._values: dict[str, Any] = {}
        if self._path:
            with suppress(FileNotFoundError):
                self._values = pickle.loads(self._path.read_bytes())

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def save(self, **values: Any) -> None:
        """Keep these beside what was saved before."""
        self._values |= values
        if self._path:
            with suppress(OSError):  # without room, the last one stands
                self._scratch.write_bytes(pickle.dumps(self._values))
                self._scratch.replace(self._path)


def discard_checkpoint() -> None:
    """A node that fails by itself starts afresh, since its state may be the cause."""
    if path := os.environ.get(CHECKPOINT):
        Path(path).unlink(missing_ok=True)
