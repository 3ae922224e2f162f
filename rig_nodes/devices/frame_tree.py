"""The newest transform of each tf frame: as much of a tf listener as following a few frames needs."""

import numpy as np

from rig_nodes.model.rotations import invert, transform_from_pose


class FrameTree:
    """A transform that is not static counts for `timeout` seconds."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._edges: dict[str, tuple[str, np.ndarray, float]] = {}

    def put(self, parent: str, child: str, pose: np.ndarray, now: float | None) -> None:
        """Note a child's (7,) pose in its parent. Without `now`, it is static."""
        self._edges[child] = parent, pose, np.inf if now is None else now + self._timeout

    def ancestry(self, frame: str) -> list[str]:
        """Return the frame and its ancestors, up to the root or until they go in a circle."""
        chain = [frame]
        while chain[-1] in self._edges and (parent := self._edges[chain[-1]][0]) not in chain:
            chain.append(parent)
        return chain

    def path(self, base: str, frame: str) -> tuple[list[str], list[str]] | None:
        """Return the frames from each of the two up to below their common ancestor, if they have one."""
        from_base, from_frame = self.ancestry(base), self.ancestry(frame)
        common = next((each for each in from_frame if each in from_base), None)
        if common is None:
            return None
        return from_base[: from_base.index(common)], from_frame[: from_frame.index(common)]

    def lookup(self, base: str, frame: str, now: float) -> np.ndarray | None:
        """Return base_from_frame, or None while the two are not connected by fresh transforms."""
        path = self.path(base, frame)
        if path is None or any(self._edges[each][2] < now for each in path[0] + path[1]):
            return None
        return invert(self._product(path[0])) @ self._product(path[1])

    def _product(self, upward: list[str]) -> np.ndarray:
        result = np.eye(4)
        for frame in upward:
            result = transform_from_pose(self._edges[frame][1]) @ result
        return result
