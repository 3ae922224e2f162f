"""Generate the JACO's shell: `python make_shell.py [FOLDER]` writes one STL file a part.

Every part is lofted through a few cross-sections. Lengths are millimetres here, and metres in the files.
"""

import sys
from pathlib import Path

import numpy as np
import trimesh
from scipy.interpolate import PchipInterpolator
from trimesh.transformations import rotation_matrix

BIG, SMALL = 41.25, 31.5  # the radii of the two sizes of actuator


def loft(sections, between=2, around=24, squareness=2.0):
    """Return a closed body that is symmetric about x = 0.

    A section is (y1, z1, y2, z2, half width): a superellipse through two points of the side view.
    """
    knots = np.arange(len(sections))
    rows = PchipInterpolator(knots, np.array(sections, float))(np.arange(knots[-1] * between + 1) / between)
    angles = np.arange(around) * 2 * np.pi / around
    along, across = (np.sign(t) * np.abs(t) ** (2 / squareness) for t in (np.cos(angles), np.sin(angles)))
    middle, half = (rows[:, 2:4] + rows[:, :2]) / 2, (rows[:, 2:4] - rows[:, :2]) / 2
    rings = np.dstack([rows[:, 4:] * across, middle[:, None] + half[:, None] * along[:, None]])
    vertices = np.vstack([rings.reshape(-1, 3), rings[[0, -1]].mean(1)])
    here = np.arange(len(rows) * around).reshape(-1, around)
    beside = np.roll(here, -1, 1)
    first, last = np.full((2, around), [[here.size], [here.size + 1]])
    faces = [
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (first, beside[0], here[0]),
        (last, here[-1], beside[-1]),
    ]
    body = trimesh.Trimesh(
        vertices, np.vstack([np.stack(f, -1).reshape(-1, 3) for f in faces]), process=False
    )
    if body.volume < 0:
        body.invert()
    return body


def turned(profile, between=1):
    """Return a body of revolution about z from (z, radius) pairs."""
    return loft([(-radius, z, radius, z, radius) for z, radius in profile], between)


def hub():
    """Return the housing of a big actuator, with its flange at z = 0."""
    return turned([(0, BIG), (-27, BIG), (-35, 39), (-40.5, 33), (-43, 24)])


def beam(stations):
    """Return a body along y from (y, lowest z, highest z, half width)."""
    return loft([(y, low, y, high, width) for y, low, high, width in stations], squareness=2.15)


def shoulder():
    neck = [(0, 41.25, 41.25), (-22, 41.25, 41.25), (-40, 27, 40), (-56, -3, 37.5), (-72, -13, 37)]
    sections = [(-41.25, z, y, z, width) for z, y, width in [*neck, (-95, -13, 39), (-119, -13, 40)]]
    housing = (
        hub().apply_transform(rotation_matrix(-np.pi / 2, (1, 0, 0))).apply_translation((0, 1.6, -118.75))
    )
    return loft(sections, between=3) + housing


def upper_arm():
    half = [(0, -43, -14, 40), (-50, -42, -15, 38), (-120, -40, -8, 33)]
    body = beam([*half, (-205, -39, -4, 30.5), *[(-410 - y, *rest) for y, *rest in reversed(half)]])
    return body + hub() + hub().apply_translation((0, -410, 0))


def forearm():
    stations = [(0, -43, -14, 40), (50, -40, -14, 35), (100, -36, -6, 28), (145, -39, 10, 28)]
    ends = [(y, -11.4 - SMALL, -11.4 + SMALL, SMALL) for y in (187, 207.3)]
    return loft([(y, low, y, high, w) for y, low, high, w in stations + ends], between=3) + hub()


def wrist():
    """Return the bend between two flanges whose axes meet at 60 degrees."""
    axis, across = np.array([-np.sqrt(0.75), -0.5]), SMALL * np.array([0.5, -np.sqrt(0.75)])
    far = [np.array([-37.03, -64.14]) - back * axis for back in (18, 0)]
    near = [(-SMALL, z, SMALL, z, SMALL) for z in (0, -18)]
    return loft([*near, (-33, -24, 13, -50, 29), *[(*(c - across), *(c + across), SMALL) for c in far]], 3)


def hand():
    """Return a palm with one lobe for each finger's drive."""
    palm = turned([(0, SMALL), (-12, SMALL), (-45, 33), (-88, 29), (-102, 20), (-116, 17)], between=2)
    lobe = [(-14, -10, 30.5, -10, 24), (-8, -40, 38, -36, 23), (4, -78, 50, -66, 23), (12, -100, 54, -84, 22)]
    for degrees, sideways in (-5, 0), (143, -4.5), (217, 4.5):
        body = loft([*lobe, (19, -113, 50, -96, 17)], around=20)
        body.apply_transform(rotation_matrix(np.radians(degrees), (0, 0, 1)))
        body.vertices[:, 0] -= sideways * body.vertices[:, 2] / 90
        palm += body
    return palm


def phalanx(stations):
    """Return a finger bone along x from (x, lowest y, highest y, half width)."""
    body = loft([(x, low, x, high, width) for x, low, high, width in stations], 1, 16, squareness=4)
    return body.apply_transform(np.eye(4)[[1, 2, 0, 3]])


def parts():
    proximal = [(-7, -3, 2, 9), (-3, -11, 5, 11), (2, -21, 4, 11.5), (18, -21, 0, 11.5), (36, -19, 1.5, 11.5)]
    distal = [
        (-9, -12, -4, 8),
        (-5, -14.5, 4, 10.5),
        (5, -14, 5.5, 11),
        (22, -11, 0, 11),
        (32, -9.5, -0.5, 11),
    ]
    return {
        "base": turned([(0, 33), (3, 36), (35, BIG), (80, 40.5), (120, 40.5), (156.75, BIG)]),
        "shoulder": shoulder(),
        "upper_arm": upper_arm(),
        "forearm": forearm(),
        "wrist": wrist(),
        "hand": hand(),
        "finger": phalanx([*proximal, (46, -11, 2, 11.5), (50.5, -6, -2, 10)]),
        "finger_tip": phalanx([*distal, (43.5, -7.5, -3.5, 9)]),
        "big_ring": turned([(-11.5, 42), (-8, 44.5), (8, 44.5), (11.5, 42)]),
        "small_ring": turned([(-9.5, 32), (-7, 34), (7, 34), (9.5, 32)]),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for name, part in parts().items():
        part.apply_scale(0.001).export(folder / f"{name}.stl")
