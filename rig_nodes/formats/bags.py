"""What a bag holds of an operator or a robot, as arrays."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rig_nodes.formats.bag_files import Bag
from rig_nodes.formats.messages import (
    GLOVE_JOINTS,
    known_joints,
    read_controllers,
    read_joints,
    read_trackers,
    stamp_of,
)
from rig_nodes.formats.numbers import MOST_NUMBERS
from rig_nodes.model.errors import InputError, unknown_name
from rig_nodes.model.human import CONTROLLER_AXES, CONTROLLER_BUTTONS, SIDES
from rig_nodes.model.motion import JointTrack, TrackerTrack

# The columns of `controllers`: a Joy's axes, then its buttons.
CONTROLLER_NAMES = [f"{side}_{axis}" for side in SIDES for axis in CONTROLLER_AXES]
CONTROLLER_NAMES += [f"{side}_{button}_button" for side in SIDES for button in CONTROLLER_BUTTONS]
_JOINT_STATE, _TEXT = "sensor_msgs/msg/JointState", "std_msgs/msg/String"
_TYPES = {
    "trackers": "sensor_msgs/msg/MultiDOFJointState",
    "gloves": _JOINT_STATE,
    "controllers": "sensor_msgs/msg/Joy",
    "joint_states": _JOINT_STATE,
    "calibration": _TEXT,
    "description": _TEXT,
    "robot_description": _TEXT,
}
_CLOCK_TOLERANCE = 1_000_000_000  # ns by which stamps may step back, or two topics' clocks may differ
_LONGEST_LEAP = 60_000_000_000  # ns by which stamps may run ahead of the time of recording in one step
_RECORDED_TIMES = "the stamps are missing or jump, so the times of recording are used"

_Sample = tuple[Sequence[str], np.ndarray]
_DECODERS: dict[str, Callable[[Any], _Sample]] = {
    "trackers": read_trackers,
    "gloves": lambda message: read_joints(message, GLOVE_JOINTS),
    "controllers": lambda message: (CONTROLLER_NAMES, np.concatenate(read_controllers(message), axis=None)),
    "joint_states": read_joints,
}


@dataclass(frozen=True, eq=False)
class Recording:
    """One namespace of a bag. Times are seconds on one clock, which starts with the first sample."""

    namespace: str
    trackers: TrackerTrack | None = None
    gloves: JointTrack | None = None
    controllers: JointTrack | None = None
    joint_states: JointTrack | None = None
    calibration: str = ""  # each of these three is the last one recorded
    description: str = ""
    robot_description: str = ""
    notes: list[str] = field(default_factory=list)  # what was left out, to be shown to the user


class _Layouts(dict[tuple[str, ...], tuple[str, ...]]):
    """Keeps each list of names once. A copy in each sample would far outweigh its numbers."""

    def shared(self, names: Sequence[str], values: np.ndarray) -> _Sample:
        return self.setdefault(tuple(names), tuple(names)), values


def read_bag(path: str | Path, namespace: str | None = None) -> Recording:
    """Read the only namespace that has motion, or else /operator, unless another is named.

    Times are the header stamps. Where those are missing or jump, they are the times of recording.
    Where several sources share a topic, a frame holds NaN for whatever its message lacked.
    """
    with Bag(path) as bag:
        namespace = _choose_namespace(bag, namespace)
        keys = {
            f"{namespace}/{key}": key for key in _TYPES if bag.topics.get(f"{namespace}/{key}") == _TYPES[key]
        }
        rows: dict[str, list[tuple[int, int, _Sample]]] = {}
        found: dict[str, Any] = {}
        refusals, layouts = [], _Layouts()
        for topic, time, message in bag.messages(keys):
            if (key := keys[topic]) not in _DECODERS:
                found[key] = message.data
                continue
            try:
                sample = layouts.shared(*_DECODERS[key](message))
            except InputError as error:
                refusals.append(f"{topic}: {error}")
            else:
                rows.setdefault(key, []).append((stamp_of(message), time, sample))
        refusals += ["a message cannot be decoded"] * bag.undecodable
    if not rows:
        cause = f"every message is wrong, as in {refusals[0]}" if refusals else "its topics hold no messages"
        raise InputError(f"{path}: no motion in {namespace or '/'}: {cause}")
    notes = [f"left out {len(refusals)} wrong messages, as in {refusals[0]}"] if refusals else []
    clocks = {key: np.array([row[:2] for row in each], np.int64) for key, each in rows.items()}
    recorded = not _stamps_are_sound(*clocks.values())
    if recorded:
        notes.append(_RECORDED_TIMES)
    start = min(clock[:, int(recorded)].min() for clock in clocks.values())
    for key, each in rows.items():
        times, names, values = _table(clocks[key][:, int(recorded)] - start, [row[2] for row in each], path)
        found[key] = (
            TrackerTrack(times, names, values) if key == "trackers" else JointTrack(times, names, values)
        )
    return Recording(namespace, notes=notes, **found)


def read_joint_track(bag: Bag, topic: str, known: Collection[str], notes: list[str]) -> JointTrack:
    """Return the `known` joints on a JointState topic of any name, timed as `read_bag` times them."""
    clocks, samples, wrong, layouts = [], [], 0, _Layouts()
    for _, time, message in bag.messages([topic]):
        try:
            if joints := known_joints(message, known):
                clocks.append((stamp_of(message), time))
                samples.append(layouts.shared(list(joints), np.array([*joints.values()])))
        except InputError:
            wrong += 1
    if not samples:
        raise InputError(f"{bag.path}: no message on {topic} holds a finite position for each name")
    if wrong + bag.undecodable:
        notes.append(f"left out {wrong + bag.undecodable} wrong messages")
    clock = np.array(clocks, np.int64)
    if recorded := not _stamps_are_sound(clock):
        notes.append(_RECORDED_TIMES)
    return JointTrack(*_table(clock[:, int(recorded)] - clock[:, int(recorded)].min(), samples, bag.path))


def _choose_namespace(bag: Bag, wanted: str | None) -> str:
    parts = [(topic.rpartition("/"), kind) for topic, kind in bag.topics.items()]
    spaces = sorted({space for (space, _, key), kind in parts if key in _DECODERS and kind == _TYPES[key]})
    if not spaces:
        raise InputError(
            f"{bag.path}: no topic is called {', '.join(_DECODERS)}; "
            f"it has {', '.join(list(bag.topics)[:20])}. For other poses, use input:=poses"
        )
    if wanted is None and len(spaces) == 1:
        return spaces[0]
    chosen = f"/{'operator' if wanted is None else wanted.strip('/')}".rstrip("/")
    if chosen not in spaces:
        raise unknown_name("namespace", chosen or "/", [space or "/" for space in spaces], str(bag.path))
    return chosen


def _stamps_are_sound(*topics: np.ndarray) -> bool:
    """Tell whether the topics' stamps make one advancing clock. Each is (messages, 2): stamp, time recorded.

    Topics are compared by their least delay, since a busy recorder writes their messages late and in bursts.
    """
    for stamps, recorded in (topic.T for topic in topics):
        steps = np.diff(stamps)
        if (steps < -_CLOCK_TOLERANCE).any() or (steps - np.diff(recorded) > _LONGEST_LEAP).any():
            return False
        if len(steps) and not steps.any():
            return False
    return bool(
        np.ptp([(recorded - stamps).min() for stamps, recorded in (t.T for t in topics)]) < _CLOCK_TOLERANCE
    )


def _table(
    nanoseconds: np.ndarray, samples: Sequence[_Sample], path: str | Path
) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Return increasing times, every name, and (frames, names, ...) values. Equal times share a frame."""
    times, frames = np.unique(nanoseconds, return_inverse=True)
    layouts = dict.fromkeys(tuple(names) for names, _ in samples)
    columns = {name: i for i, name in enumerate(dict.fromkeys(name for names in layouts for name in names))}
    if len(times) * len(columns) > MOST_NUMBERS:
        raise InputError(
            f"{path}: {len(times):,} frames of {len(columns):,} names "
            f"make more than {MOST_NUMBERS:,} numbers; split it"
        )
    places = {names: np.array([columns[name] for name in names], int) for names in layouts}
    values = np.full((len(times), len(columns), *samples[0][1].shape[1:]), np.nan)
    for frame, (names, sample) in zip(frames, samples, strict=True):
        values[frame, places[tuple(names)]] = sample
    return times / 1e9, list(columns), values
