"""What a source knows right now."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

_T = TypeVar("_T")


@dataclass
class Sample:
    """One frame of a source, in ROS's axes. Whatever is not tracked is left out."""

    trackers: dict[str, np.ndarray] = field(default_factory=dict)  # role to (7,) pose
    fingers: dict[str, float] = field(default_factory=dict)  # joint to angle, rad
    controllers: tuple[np.ndarray, np.ndarray] | None = None  # (2, 4) axes and (2, 6) buttons


class Latest(Generic[_T]):
    """The newest value of each name, forgotten after `timeout` seconds without news."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._values: dict[str, tuple[float, _T]] = {}

    def put(self, name: str, value: _T, now: float) -> None:
        self._values[name] = now, value

    def fresh(self, now: float) -> dict[str, _T]:
        return {name: value for name, (then, value) in self._values.items() if now - then <= self._timeout}
