"""LucidGloves lines and Manus messages to a hand's 20 nominal angles, in the order of HAND_JOINTS."""

import re
from typing import Any

import numpy as np

from rig_nodes.model.errors import InputError

# A closed fist: spread and three flexions of the thumb, then of each finger.
FIST = np.radians([[75, -5, 40, 55], *[[0, 85, 100, 65]] * 4]).ravel()
FINGER_SPREADS = np.array([4, 8, 12, 16])

_FULL_SPLAY = np.radians(20)
_LONGEST_LINE = 1024
_TOKEN = r"([A-Z]|\([A-Z]{1,3}\))(\d{0,5})"
_MANUS_NAME = re.compile(r"(thumb|index|middle|ring|pinky)(?:(?:mcp)?spread|(mcp|pip|dip)stretch)")
_MANUS_FINGERS = ("thumb", "index", "middle", "ring", "pinky")


class Lines:
    """Whole lines from a byte stream. The first is discarded, since the port may have opened within it."""

    def __init__(self) -> None:
        self._rest, self._started = b"", False

    def feed(self, data: bytes) -> list[bytes]:
        *lines, rest = (self._rest + data).split(b"\n")
        self._rest = rest[: _LONGEST_LINE + 1]  # enough for the line to be refused once it ends
        if lines and not self._started:
            self._started, lines = True, lines[1:]
        return [line for line in map(bytes.strip, lines) if line]


def lucid_angles(line: bytes, full_scale: int) -> np.ndarray | None:
    """Decode one line of the alpha or the legacy encoding. An information line gives None."""
    text = line.decode("ascii", "replace")
    if text.startswith(("Z", "(Z")):
        return None
    if re.fullmatch(r"\d{1,5}(&\d{1,5}){12}", text):
        tokens = list(zip("ABCDE", text.split("&"), strict=False))
    elif len(text) <= _LONGEST_LINE and re.fullmatch(f"(?:{_TOKEN})+", text):
        tokens = re.findall(_TOKEN, text)
    else:
        raise InputError("not a LucidGloves line; check the baud rate")
    if len(dict(tokens)) != len(tokens):
        raise InputError("two lines have run together")
    values = {key: int(digits) / full_scale for key, digits in tokens if digits}
    if max(values.values(), default=0) > 1:
        raise InputError(f"a value is above {full_scale}; set the parameter full_scale")
    angles = FIST.reshape(5, 4).copy()
    for row, finger in zip(angles, "ABCDE", strict=True):
        joints = "BCD" if f"({finger}AD)" in values else "ABC"  # of four joints, the first is in the palm
        curls = [values.get(f"({finger}A{joint})", values.get(finger, np.nan)) for joint in joints]
        row *= np.mean(curls), *curls
        row[0] += _FULL_SPLAY * (2 * values.get(f"({finger}B)", 0.5) - 1)
    if np.isnan(angles).any():
        raise InputError("a line lacks a finger")
    return angles.ravel()


def manus_angles(message: Any) -> tuple[str, np.ndarray]:
    """Return the side, `l` or `r`, and the angles of a manus_ros2_msgs/ManusGlove."""
    side = {"left": "l", "right": "r"}.get(message.side.lower())
    if side is None:
        raise InputError(f"a glove's side is '{message.side[:20]}', not left or right")
    degrees = np.full((5, 4), np.nan)
    for entry in message.ergonomics:
        if match := _MANUS_NAME.fullmatch(entry.type.lower()):
            degrees[_MANUS_FINGERS.index(match[1]), (None, "mcp", "pip", "dip").index(match[2])] = entry.value
    if not np.abs(degrees).max() <= 360:
        raise InputError("one of the 20 ergonomics values is missing or not an angle")
    return side, np.radians(degrees).ravel()
