"""Numbers in text, with the line of any that is wrong."""

import math
from collections.abc import Sequence

import numpy as np

from rig_nodes.model.errors import InputError

LARGEST = 1e30  # leaves room to square any value


def parse_number(text: str, place: str) -> float:
    """Return a finite number."""
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) < LARGEST:
        raise InputError(f"{place}: '{text[:40]}' is not a number; correct it")
    return value


def parse_rows(lines: Sequence[str], columns: int, source: str, first_line: int) -> np.ndarray:
    """Return (rows, columns) finite numbers from lines that separate them by blanks."""
    if not any(line.strip() for line in lines):
        raise InputError(f"{source}: the file has no frames")
    try:
        values = np.loadtxt(lines, ndmin=2, comments=None)
        if values.shape[1] == columns and values.min() > -LARGEST and values.max() < LARGEST:
            return values
    except ValueError:
        pass
    rows = []
    for number, line in enumerate(lines, first_line):
        place, cells = f"{source}, line {number}", line.split()
        if cells and len(cells) != columns:
            raise InputError(f"{place}: {len(cells)} values where {columns} belong; mend or delete this line")
        if cells:
            rows.append(np.array([parse_number(cell, place) for cell in cells]))
    return np.array(rows)
