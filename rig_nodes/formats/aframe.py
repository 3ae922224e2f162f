"""Head and controller recordings made with A-Frame's motion-capture components."""

import json
from pathlib import Path

import numpy as np

from rig_nodes.formats.text import MEGABYTE, read_text
from rig_nodes.model.errors import InputError
from rig_nodes.model.motion import TrackerTrack
from rig_nodes.model.rotations import quaternion_from_matrix, rotation_about


def read_aframe(path: str | Path) -> TrackerTrack:
    """Return the head and the controllers' grip poses in OpenXR's axes, at the times of the head."""
    text = read_text(path, 256 * MEGABYTE)
    streams = {}
    try:
        for name, entity in json.loads(text).items():
            role = "l_hand" if "left" in name.lower() else "r_hand" if "right" in name.lower() else None
            if (role := "head" if name == "camera" else role) and entity["poses"]:
                samples = [
                    [
                        pose["timestamp"],
                        *(pose[part][axis] for part in ("position", "rotation") for axis in "xyz"),
                    ]
                    for pose in entity["poses"]
                ]
                streams[role] = np.array(samples, float).reshape(len(samples), 7)
        times = np.unique(streams["head"][:, 0])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise InputError(
            f"{path}: not an A-Frame recording with a 'camera' and its 'poses' ({error!r:.100})"
        ) from None
    poses = []
    for rows in streams.values():
        if not np.abs(rows).max() < 1e15:
            raise InputError(f"{path}: a pose holds a value that is not a number; remove it")
        rows = rows[rows[:, 0].argsort(kind="stable")]
        rows = rows[np.searchsorted((rows[1:, 0] + rows[:-1, 0]) / 2, times)]
        x, y, z = np.radians(rows[:, 4:]).T
        rotation = rotation_about(1, y) @ rotation_about(0, x) @ rotation_about(2, z)
        poses.append(np.hstack([rows[:, 1:4], quaternion_from_matrix(rotation)]))
        poses[-1][np.abs(rows[:, 0] - times) > 50] = np.nan
    return TrackerTrack((times - times[0]) / 1000, list(streams), np.stack(poses, 1))
