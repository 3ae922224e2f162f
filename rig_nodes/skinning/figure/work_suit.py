"""The operator's everyday outfit: a coverall with reflective trim, a belt, boots and a hard hat."""

import numpy as np

from rig_nodes.skinning.figure.anatomy import HAIR, SKIN, Frames, Outfit, face, hand, head, neck
from rig_nodes.skinning.figure.paint import Coat, coat
from rig_nodes.skinning.figure.solids import (
    Field,
    above,
    below,
    between,
    box,
    ellipsoid,
    grown,
    intersection,
    loft,
    nearer,
    placed,
    raised,
    rod,
    union,
    within,
)

_BLUE, _NAVY, _ORANGE, _SILVER = "#33639f", "#24426d", "#ff8324", "#e9edf0"
_BLACK, _LEATHER, _WHITE = "#2a2d33", "#6f4a2e", "#fafafa"

_BELT = (92, 134)  # heights above the hips
_CUFF = -492  # along the arm from the shoulder


def _folds(solid: Field, level: float, reach: float, depth: float) -> Field:
    """Return a sleeve or a leg with soft folds about a joint, which also keep triangles there to bend."""

    def field(p: np.ndarray) -> np.ndarray:
        along = p[2] - level
        return solid(p) - depth * np.exp(-((along / reach) ** 2)) * np.cos((along + 0.22 * p[0]) / 7.5)

    return field


def _trunk() -> Field:
    trunk = loft(
        [
            (-92, -50, 42, -40, 40),
            (-50, -108, 82, -138, 138),
            (5, -126, 100, -166, 166),
            (65, -114, 106, -163, 163),
            (115, -98, 104, -152, 152),
            (165, -102, 112, -156, 156),
            (290, -112, 122, -163, 163),
            (385, -122, 128, -172, 172),
            (455, -117, 108, -172, 172),
            (515, -98, 68, -150, 150),
            (550, -80, 40, -95, 95),
            (570, -66, 24, -60, 60),
        ],
        squareness=2.45,
        rounding=20,
    )
    trunk = union(25, trunk, rod((-22, 40, 538), (-6, 165, 492), 36, 42))
    trunk = raised(trunk, box((0, 0, sum(_BELT) / 2), (300, 300, (_BELT[1] - _BELT[0]) / 2)), 4)
    return within((-135, 0, -95), (135, 215, 580), trunk)


def _sleeve() -> Field:
    """In the shoulder's frame."""
    sleeve = loft(
        [
            (0, -48, 48, -44, 42),
            (-60, -58, 58, -52, 54),
            (-140, -55, 56, -50, 50),
            (-230, -50, 48, -46, 46),
            (-285, -48, 44, -44, 44),
            (-350, -47, 48, -44, 44),
            (-440, -40, 41, -36, 36),
            (-482, -38, 38, -32, 32),
            (-496, -34, 34, -27, 27),
            (-528, -33, 33, -25, 25),
        ],
        rounding=4,
    )
    sleeve = union(14, _folds(sleeve, -285, 60, 1.3), ellipsoid((0, -2, -14), (54, 50, 60)))
    return within((-62, -58, -530), (62, 58, 50), sleeve)


def _trouser_leg() -> Field:
    """In the hip's frame."""
    leg = loft(
        [
            (50, -70, 70, -70, 50),
            (-30, -110, 92, -84, 82),
            (-120, -96, 96, -80, 86),
            (-250, -77, 85, -70, 75),
            (-370, -62, 69, -60, 62),
            (-425, -58, 66, -58, 58),
            (-480, -65, 60, -57, 58),
            (-560, -73, 55, -57, 60),
            (-660, -64, 53, -53, 54),
            (-705, -62, 56, -53, 54),
            (-728, -54, 50, -46, 47),
        ],
        squareness=2.1,
    )
    leg = raised(_folds(leg, -425, 80, 1.3), box((8, 90, -225), (50, 50, 72), 8), 6)
    return within((-115, -90, -730), (100, 95, 55), leg)


def _boot() -> Field:
    """In the ankle's frame, where the floor is at z = -73.5."""
    foot = loft(
        [
            (-72, -90, -10, -18, 18),
            (-52, -100, 20, -37, 37),
            (0, -105, 40, -42, 42),
            (60, -105, 22, -45, 45),
            (120, -100, -12, -51, 50),
            (165, -98, -18, -48, 42),
            (195, -92, -26, -36, 26),
            (209, -80, -42, -18, 6),
        ],
        squareness=2.5,
        axes="xzy",
    )
    shaft = loft(
        [(-40, -58, 55, -39, 39), (30, -52, 52, -40, 40), (80, -50, 44, -40, 40), (150, -52, 46, -43, 43)]
    )
    boot = raised(union(16, foot, shaft), below("z", -52), 3.5, edge=3)
    return within((-78, -58, -75), (215, 58, 150), intersection(4, boot, above("z", -73.5)))


def _brim_height(p: np.ndarray) -> np.ndarray:
    """How far a point of the head's frame is above the hat's rim, which rises toward the front."""
    return p[2] - 82 - 0.14 * p[0]


def _hard_hat() -> Field:
    shell = raised(ellipsoid((0, 0, 88), (108, 87, 94)), box((0, 0, 200), (200, 15, 88), 6), 5)
    peak = intersection(4, ellipsoid((18, 0, 84), (133, 95, 200)), lambda p: _brim_height(p) - 8)
    return intersection(3, union(8, shell, peak), lambda p: -_brim_height(p))


def _collar() -> Field:
    """In the head's frame."""
    band = loft([(-140, -84, 76, -80, 80), (-105, -76, 60, -69, 69), (-55, -68, 58, -61, 61)])
    return intersection(5, band, lambda p: p[2] + 84 + 0.3 * p[0])


def _hairline(p: np.ndarray) -> np.ndarray:
    """Negative above a line that runs from the nape, over the ear and down the sideburn to the temple."""
    return (
        np.interp(p[0], (-70, -40, -26, -14, 8, 15, 27, 36, 52), (-4, 4, 44, 69, 69, 42, 42, 74, 96)) - p[2]
    )


def work_suit(frames: Frames) -> Outfit:
    def on(link: str, *fields: Field) -> list[Field]:
        return [placed(frames[link], field) for field in fields]

    def on_head(solid: Field) -> Field:
        return placed(frames["head"], within((-115, 0, -150), (155, 100, 190), solid))

    (trunk,), (sleeves,) = on("body", _trunk()), on("l_shoulder", _sleeve())
    (legs,), (boots,) = on("l_hip", _trouser_leg()), on("l_ankle", _boot())
    hat, collar, hands = on_head(_hard_hat()), on_head(_collar()), hand(frames)
    skull, throat = on_head(head()), on_head(neck())
    bare = union(10, skull, throat)
    coverall = union(22, trunk, sleeves, legs)
    solid = union(2, union(5, coverall, collar), bare, hat, hands, boots)

    arms, thighs = nearer(sleeves, grown(trunk, 25)), nearer(legs, grown(sleeves, 100))
    chest = on("body", below("y", 205), above("z", 0))
    front = (above("x", 0), *chest)
    upper = on("head", above("z", -170))[0]

    def bands(link: str, limb: Field, level: float) -> list[Coat]:
        return [
            coat(_ORANGE, *on(link, *between("z", level - 27, level + 27)), limb),
            coat(_SILVER, *on(link, *between("z", level - 12, level + 12)), limb),
        ]

    coats = [
        coat(_BLUE),
        coat(_ORANGE, *on("body", above("z", 400)), *on("l_shoulder", above("z", -95))),
        coat(
            _SILVER, *between("z", 372, 400), *on("l_shoulder", above("z", -40)), *on("body", below("y", 205))
        ),
        *bands("l_shoulder", arms, -385),
        *bands("l_hip", thighs, -605),
        coat(_NAVY, *on("l_shoulder", *between("z", -545, _CUFF)), arms),
        coat(_NAVY, thighs, *on("l_hip", above("x", 22), *between("z", -500, -360))),
        coat(_NAVY, thighs, *on("l_hip", above("y", 40), *between("x", -42, 58), *between("z", -190, -153))),
        coat(_NAVY, *front, *on("body", *between("y", 42, 128)), *between("z", 312, 342)),
        coat(_NAVY, *front, *between("y", -7, 7), *between("z", _BELT[1], 580)),
        coat(_BLACK, *chest, *between("z", *_BELT)),
        coat(_SILVER, *front, *between("y", -24, 24), *between("z", _BELT[0] + 5, _BELT[1] - 5)),
        coat(_NAVY, upper, nearer(collar, coverall)),
        coat(SKIN, upper, nearer(bare, union(0, collar, coverall))),
        coat(SKIN, arms, nearer(hands, sleeves)),
        coat(HAIR, *on("head", above("z", -10), _hairline), detail=9),
        coat(_WHITE, upper, nearer(hat, bare)),
        coat(_LEATHER, below("z", -600), nearer(boots, legs)),
        coat(_BLACK, *on("l_ankle", below("z", -52)), below("z", -800)),
        *face(frames["head"]),
    ]
    return Outfit(solid, coats, nearer(union(0, skull, hat), union(0, throat, coverall)))
