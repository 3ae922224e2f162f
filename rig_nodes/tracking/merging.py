"""Trackers from several sources, each with its own rate and clock, merged into one sequence of frames."""

import math
from collections.abc import Sequence

import numpy as np

from rig_nodes.model.human import ROLES

_SILENCE = 0.1  # s after which another source sets the pace, and a waiting sample is too old
_PLACES = {role: place for place, role in enumerate(ROLES)}


class TrackerMerger:
    """The source that has the head sets the pace and the stamps. The others' samples join its next frame."""

    def __init__(self) -> None:
        self._samples = np.full((len(ROLES), 7), np.nan)
        self._arrivals = np.full(len(ROLES), -math.inf)
        self._leading_roles: set[str] = set()
        self._led_at = -math.inf

    def add(self, arrival: float, roles: Sequence[str], poses: np.ndarray) -> np.ndarray | None:
        """Take one message. Return (roles, 7) samples, NaN where there is none, if it completes a frame."""
        places = [_PLACES[role] for role in roles]
        self._samples[places], self._arrivals[places] = poses, arrival
        if not (
            "head" in roles
            or self._leading_roles.intersection(roles)
            or abs(arrival - self._led_at) > _SILENCE
        ):
            return None
        self._leading_roles, self._led_at = set(roles), arrival
        frame = np.where((np.abs(arrival - self._arrivals) <= _SILENCE)[:, None], self._samples, np.nan)
        self._arrivals.fill(-math.inf)
        return frame
