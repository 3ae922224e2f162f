"""The unit and axes of a tracker table that does not state them, told from the shape of a person."""

import numpy as np

from rig_nodes.model.errors import InputError
from rig_nodes.model.motion import TrackerTrack
from rig_nodes.model.rotations import matrix_from_quaternion, poses_to_ros
from rig_nodes.tracking.options import UNITS, ReadOptions

_CLEARLY_AHEAD = 0.05  # m
_LOWEST_HEIGHT, _HIGHEST_HEIGHT = 0.3, 2.5  # m, of the highest tracker
_TURN_FRAMES = 10
_LARGEST_BODY = 3.0  # m between two trackers


def to_ros(track: TrackerTrack, options: ReadOptions, notes: list[str]) -> TrackerTrack:
    """Return the track in metres and ROS's axes. What had to be guessed is added to `notes`."""
    poses = track.poses.copy()
    unit = options.unit or _guess_unit(poses[..., :3])
    if unit != "m" and options.unit is None:
        notes.append(f"took the unit as {unit} (override with unit)")
    poses[..., :3] *= UNITS[unit]
    if np.nanmax(np.abs(poses[..., :3])) > 1e4:
        raise InputError("a tracker is more than 10 km from the origin; check the unit")
    axes = options.axes or _guess_axes(dict(zip(track.roles, poses.swapaxes(0, 1), strict=True)))
    if axes != "ros" and options.axes is None:
        notes.append(f"took the axes as {axes}: y is up (override with axes)")
    return TrackerTrack(track.times, track.roles, poses_to_ros(poses, axes))


def _median(values: np.ndarray) -> np.ndarray:
    """Return the median of (frames, n) values over the frames that have them; zeros if none has."""
    seen = values[np.isfinite(values).all(1)]
    return np.median(seen, axis=0) if len(seen) else np.zeros(values.shape[1])


def _guess_unit(positions: np.ndarray) -> str:
    first = next(i for i in range(positions.shape[1]) if np.isfinite(positions[:, i]).any())
    apart = [np.linalg.norm(positions[:, i] - positions[:, first], axis=1) for i in range(positions.shape[1])]
    size = max(_median(each[:, None])[0] for each in apart) or np.abs(_median(positions[:, first])[1:]).max()
    return "m" if size < _LARGEST_BODY else "cm" if size < 100 * _LARGEST_BODY else "mm"


def _guess_axes(trackers: dict[str, np.ndarray]) -> str:
    if "head" not in trackers:
        _, y, z = np.max([_median(poses[:, :3]) for poses in trackers.values()], axis=0)
        if _LOWEST_HEIGHT < y < _HIGHEST_HEIGHT and not _LOWEST_HEIGHT < z < _HIGHEST_HEIGHT:
            raise InputError("y seems to be up, and there is no head to tell by; give the axes")
        return "ros"
    head = trackers["head"]
    lower = [trackers[role] for role in ("pelvis", "l_foot", "r_foot") if role in trackers]
    hands = [trackers[role] for role in ("l_hand", "r_hand") if role in trackers]
    upward = sum(_median(head[:, :3] - other[:, :3]) for other in lower or hands) + np.zeros(3)
    heights = _median(head[:, :3])
    could_be_up = [_LOWEST_HEIGHT < height < _HIGHEST_HEIGHT for height in heights]
    by_posture = bool(lower) or could_be_up[1] == could_be_up[2]
    if not (upward[1] > abs(upward[2]) if by_posture else could_be_up[1]):
        return "ros"
    # Both kinds have x right and y up. Two things tell z: people reach farther forward than back,
    # and a turning head carries its eyes around a neck that lies behind them.
    z = matrix_from_quaternion(head[:, 3:])[..., 2]
    reaches = np.ravel([(z * (hand[:, :3] - head[:, :3])).sum(1) for hand in hands])
    reaches = reaches[np.isfinite(reaches)]
    ahead = np.percentile(reaches, [1, 99]).mean() if len(reaches) else 0.0
    turns, moves = np.diff(z[::_TURN_FRAMES], axis=0), np.diff(head[::_TURN_FRAMES, :3], axis=0)
    turning = (turns**2).sum(1) > 0.05**2
    if turning.sum() >= 10:
        radius = np.median((turns * moves).sum(1)[turning] / (turns**2).sum(1)[turning])
        ahead += np.clip(radius, -0.1, 0.1)
    if abs(ahead) < _CLEARLY_AHEAD:
        raise InputError("y is up, but z could point forward or back; give the axes as unity or openxr")
    return "unity" if ahead > 0 else "openxr"
