"""Checks that a mesh file is whole. The libraries that parse them read what they can in silence."""

import re
import struct

import numpy as np

from rig_nodes.formats.numbers import LARGEST
from rig_nodes.model.errors import InputError

_CUT_SHORT = "the file is cut short or damaged; copy or export it again"
_OBJ_CORNER = re.compile(r"(-?\d{1,12})(/-?\d*){0,2}")
_MOST_LOOSE_SHARE = 0.05
# To ASCII, with decimal points for the commas that some exporters write.
_PLAIN = bytes(range(128)).replace(b",", b".") + b"_" * 128


def checked_transforms(matrices: np.ndarray) -> np.ndarray:
    """Return matrices that can be decomposed. LAPACK's SVD may never return from an infinite one."""
    if not (np.abs(matrices) < LARGEST).all():
        raise InputError("a transform holds NaN, infinity or a zero quaternion; export it again")
    return matrices


def checked_stl(data: bytes) -> bytes:
    """Return a whole file, with any text in it made plain."""
    declared = struct.unpack_from("<I", data.ljust(84, b"\0"), 80)[0]
    if len(data) == 84 + 50 * declared:
        return data
    if b"\0" in data or not data.lstrip(b"\xef\xbb\xbf \t\r\n")[:5].lower().startswith(b"solid"):
        raise InputError(f"it declares {declared} triangles and holds {(len(data) - 84) // 50}; {_CUT_SHORT}")
    text = data.lower()
    if text.rfind(b"endsolid") < text.rfind(b"facet"):
        raise InputError(f"it lacks its closing 'endsolid'; {_CUT_SHORT}")
    if text.count(b"vertex ") + text.count(b"vertex\t") < 3 * text.count(b"endloop"):
        raise InputError(f"a facet has fewer than three vertices; {_CUT_SHORT}")
    return text.translate(_PLAIN).replace(b"\r", b"\n")


def checked_ply(data: bytes) -> bytes:
    """Return a whole file, with any text in it made plain."""
    header, found, body = data.partition(b"end_header")
    if not found:
        raise InputError(f"it has no complete PLY header; {_CUT_SHORT}")
    elements = re.findall(rb"^element\s+(\S+)\s+(\d{1,18})", header, re.MULTILINE)
    declared = sum(int(count) for _, count in elements)
    if not re.search(rb"format\s+ascii", header):
        if declared > len(body):
            raise InputError(f"it declares {declared} elements in {len(body)} bytes; {_CUT_SHORT}")
        return header.translate(_PLAIN) + found + body
    rows = [row for row in body.splitlines() if row.strip()]
    if len(rows) < declared:
        raise InputError(f"it declares {declared} rows and holds {len(rows)}; {_CUT_SHORT}")
    if rows and elements and elements[-1][0] == b"face" and len(last := rows[-1].split()) <= int(last[0]):
        raise InputError(f"its last face is incomplete; {_CUT_SHORT}")
    return b"\n".join([header + found, *rows, b""]).translate(_PLAIN)


def check_obj(text: str) -> None:
    """OBJ states no counts, so a cut shows as a broken line, or as an open surface beside unused vertices."""
    count = 0
    starts: list[int] = []
    ends: list[int] = []
    highest, highest_line = 0, 0
    for number, line in enumerate(text.split("\n"), 1):
        kind, *values = line.partition("#")[0].split() or [""]
        if kind == "v":
            count += 1
            if len(values) < 3 or not _are_numbers(values):
                raise InputError(f"line {number}: a vertex needs three finite numbers; {_CUT_SHORT}")
        elif kind == "f":
            corners = [int(match[1]) if (match := _OBJ_CORNER.fullmatch(v)) else 0 for v in values]
            corners = [corner if corner >= 0 else count + 1 + corner for corner in corners]
            if len(corners) < 3 or min(corners) < 1 or values[0].count("/") != values[-1].count("/"):
                raise InputError(f"line {number}: a face needs three or more vertex numbers; {_CUT_SHORT}")
            if max(corners) > highest:
                highest, highest_line = max(corners), number
            starts += corners
            ends += corners[1:] + corners[:1]
    if highest > count:
        raise InputError(f"line {highest_line}: a face uses vertex {highest} of {count}; {_CUT_SHORT}")
    if not starts:
        raise InputError(f"it has {count} vertices and no faces; it is a point cloud, or {_CUT_SHORT}")
    loose = count - len(np.unique(starts))
    allowed = _MOST_LOOSE_SHARE * count if text.endswith("\n") else 0
    if loose > allowed and "\nl " not in text and _is_open(np.array(starts), np.array(ends)):
        cure = "If it is whole, delete its loose vertices"
        raise InputError(f"its faces stop with {loose} of {count} vertices unused; {_CUT_SHORT}. {cure}")


def _are_numbers(values: list[str]) -> bool:
    try:
        return all(abs(float(value)) < 1e300 for value in values)
    except ValueError:
        return False


def _is_open(starts: np.ndarray, ends: np.ndarray) -> bool:
    edges = np.minimum(starts, ends) * (starts.max() + 1) + np.maximum(starts, ends)
    return bool((np.unique(edges, return_counts=True)[1] == 1).any())
