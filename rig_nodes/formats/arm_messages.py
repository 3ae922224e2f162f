"""Commands to an arm's controllers, as bytes and from messages."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from rig_nodes.control.controller import Point
from rig_nodes.control.gate import Command
from rig_nodes.formats.cdr import CdrWriter, stamp_bytes
from rig_nodes.formats.packing import WORLD, begin_named


def pack_trajectory(names: Sequence[str], command: Command) -> bytes:
    """Return a trajectory_msgs/JointTrajectory. Its stamp is zero, which to a controller means now."""
    writer = begin_named(0, "", names)
    writer.count(len(command.times))
    for time, positions, velocities in zip(*command, strict=True):
        writer.sequence(positions, "<f8")
        writer.sequence(velocities, "<f8")
        writer.raw(bytes(8) + stamp_bytes(round(time * 1e9)), 4)  # no accelerations and no efforts
    return writer.finish()


def pack_positions(command: Command) -> bytes:
    """Return a command's first point as a std_msgs/Float64MultiArray."""
    writer = CdrWriter()
    writer.raw(struct.pack("<2I", 0, 0), 4)  # no layout
    writer.sequence(command.positions[0], "<f8")
    return writer.finish()


def pack_pose(stamp: int, pose: np.ndarray) -> bytes:
    """Return a geometry_msgs/PoseStamped in `world`, from x, y, z, qx, qy, qz, qw."""
    writer = CdrWriter()
    writer.header(stamp, WORLD)
    writer.raw(struct.pack("<7d", *pose), 8)
    return writer.finish()


def read_points(trajectory: Any) -> list[Point]:
    return [
        Point(
            point.time_from_start.sec + point.time_from_start.nanosec / 1e9,
            point.positions,
            point.velocities,
            point.accelerations,
            point.effort,
        )
        for point in trajectory.points
    ]
