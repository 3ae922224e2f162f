"""Text as flat triangles, which lie on a panel. A text marker would turn to face the camera."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

_CAPITAL = 0.729  # a capital's height in the font's em
_FLATNESS = 0.012  # em
LINE_PITCH = 1.6  # in capitals' heights


def lettering(text: str, height: float, left: bool = False) -> np.ndarray:
    """Return (triangles, 3, 2) for one line whose capitals are `height` tall.

    It is centred on the origin, or with `left` it starts there.
    """
    pieces, x = [np.zeros((0, 3, 2))], 0.0 if left else -text_width(text, 1.0) / 2
    for character in text:
        triangles, advance = _glyph(character)
        pieces.append(np.add(triangles, (x, -0.5)))
        x += advance
    return np.concatenate(pieces) * height


def text_width(text: str, height: float) -> float:
    return height * sum(_glyph(character)[1] for character in text)


def wrapped(text: str, height: float, width: float) -> list[str]:
    """Return the lines of a text, broken between words to fit a width where they can."""
    lines = []
    for paragraph in text.splitlines():
        line, *words = paragraph.split(" ")
        for word in words:
            if text_width(f"{line} {word}", height) > width and line.strip():
                lines.append(line)
                line = word
            else:
                line += f" {word}"
        lines.append(line)
    return lines


@lru_cache(maxsize=2048)
def _glyph(character: str) -> tuple[np.ndarray, float]:
    """Return a character of Matplotlib's DejaVu Sans and its advance, in capitals' heights."""
    from matplotlib import get_data_path
    from matplotlib.font_manager import get_font
    from matplotlib.path import Path

    font = get_font(f"{get_data_path()}/fonts/ttf/DejaVuSans-Bold.ttf")
    em = 1000
    font.set_size(em, 72)
    code = ord(character) if character.isprintable() and font.get_char_index(ord(character)) else ord("?")
    advance = font.load_char(code).linearHoriAdvance / 65536
    vertices, codes = font.get_path()
    edges: list[tuple[np.ndarray, np.ndarray]] = []
    here = np.zeros(2)
    curves: Iterable[Any] = Path(vertices, codes).iter_bezier() if len(vertices) else ()
    for curve, step in curves:
        middle, end = curve(0.5), curve.control_points[-1]
        if step != Path.MOVETO:  # the font's curves are short, so that one or two chords are near enough
            bulges = np.linalg.norm(middle - (here + end) / 2) > _FLATNESS * em
            edges += [(here, middle), (middle, end)] if bulges else [(here, end)]
        here = end
    return _fill(np.reshape(edges, (-1, 2, 2))) / (em * _CAPITAL), advance / (em * _CAPITAL)


def _fill(edges: np.ndarray) -> np.ndarray:
    """Return anticlockwise triangles for the inside of closed outlines, given as (edges, 2, 2)."""

    def x_at(edge: int, y: float) -> float:
        (x0, y0), (x1, y1) = edges[edge]
        return x0 + (x1 - x0) * (y - y0) / (y1 - y0)

    # Between two neighbouring levels the outline is pairs of edges. A pair is one trapezoid while it lasts.
    spans: dict[tuple[int, int], list[list[float]]] = {}
    lowest, highest = edges[:, :, 1].min(1), edges[:, :, 1].max(1)
    for low, high in pairwise(np.unique(edges[:, :, 1])):
        middle = (low + high) / 2
        crossing = np.flatnonzero((lowest < middle) & (middle < highest)).tolist()
        crossing = [edge for _, edge in sorted((x_at(edge, middle), edge) for edge in crossing)]
        for pair in zip(crossing[::2], crossing[1::2], strict=False):
            stretches = spans.setdefault(pair, [])
            if stretches and stretches[-1][1] == low:
                stretches[-1][1] = high
            else:
                stretches.append([low, high])
    triangles = []
    for (left, right), stretches in spans.items():
        for low, high in stretches:
            a, b, c, d = (
                (x_at(edge, y), y) for edge, y in ((left, low), (right, low), (right, high), (left, high))
            )
            triangles += [(a, b, c)] * bool(b[0] - a[0] > 1e-6) + [(a, c, d)] * bool(c[0] - d[0] > 1e-6)
    return np.reshape(triangles, (-1, 3, 2))
