"""A Unity humanoid's bones, as VMC sends them, to trackers and finger angles.

Poses here are already in ROS's axes. Bones are taken as normalised: none is rotated in the T-pose, in which
the arms point along ±y with the palms down and the thumbs forward.
"""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from rig_nodes.devices.latest import Sample
from rig_nodes.model.human import FINGERS, finger_joints
from rig_nodes.model.rotations import frame_from_xz, pose_from_transform, transform, transform_from_pose

_SIDES = {"l": ("Left", 1.0), "r": ("Right", -1.0)}
_SEGMENTS = ("Proximal", "Intermediate", "Distal")
_OPTIONAL = ("Chest", "UpperChest", "Neck", "LeftShoulder", "RightShoulder")
_SHORTEST_TRUNK = 0.1  # m from hips to head; less means that the sender gives only rotations


def _parents() -> dict[str, str]:
    chains = [["root", "Hips", "Spine", "Chest", "UpperChest", "Neck", "Head"]]
    for side, _ in _SIDES.values():
        chains.append(["UpperChest", *(side + bone for bone in ("Shoulder", "UpperArm", "LowerArm", "Hand"))])
        chains.append(["Hips", *(side + bone for bone in ("UpperLeg", "LowerLeg", "Foot"))])
    return {child: parent for chain in chains for parent, child in pairwise(chain)}


def _mounts() -> dict[str, tuple[str, np.ndarray]]:
    """Return each role's bone, and the tracker's pose in it."""
    mounts = {
        "head": ("Head", transform(position=(0.08, 0.0, 0.07))),  # from the top of the neck to the eyes
        "pelvis": ("Hips", np.eye(4)),
        "chest": ("UpperChest", np.eye(4)),
    }
    for side, (name, outward) in _SIDES.items():
        mounts[f"{side}_hand"] = f"{name}Hand", transform(frame_from_xz((0, outward, 0), (1, 0, 0)))
        mounts[f"{side}_foot"] = f"{name}Foot", np.eye(4)
    return mounts


_PARENTS, _MOUNTS = _parents(), _mounts()
_FINGER_BONES = {
    (side, finger): [f"{name}{finger.title()}{segment}" for segment in _SEGMENTS]
    for side, (name, _) in _SIDES.items()
    for finger in FINGERS
}
BONES = frozenset(["root", *_PARENTS, *(bone for bones in _FINGER_BONES.values() for bone in bones)])


def sample_from_bones(bones: Mapping[str, np.ndarray]) -> Sample:
    """Return what follows from each bone's (7,) pose in its parent. A missing bone leaves its roles out."""
    if not bones:
        return Sample()
    local = dict(zip(bones, transform_from_pose(list(bones.values())), strict=True))
    sample = Sample(_trackers(local))
    for (side, finger), names in _FINGER_BONES.items():
        if all(name in local for name in names):
            angles = _finger_angles(
                [local[name][:3, :3] for name in names], _SIDES[side][1], finger == "thumb"
            )
            sample.fingers.update(zip(finger_joints(side, finger), angles, strict=True))
    return sample


def _trackers(local: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    world = {"root": local.get("root", np.eye(4))}
    for bone, parent in _PARENTS.items():
        if parent in world and (bone in local or bone in _OPTIONAL):
            world[bone] = world[parent] @ local[bone] if bone in local else world[parent]
    if "Head" not in world or np.linalg.norm(world["Head"][:3, 3] - world["Hips"][:3, 3]) < _SHORTEST_TRUNK:
        return {}
    placed = {role: world[bone] @ mount for role, (bone, mount) in _MOUNTS.items() if bone in world}
    return dict(zip(placed, pose_from_transform(np.array(list(placed.values()))), strict=True))


def _finger_angles(rotations: list[np.ndarray], outward: float, thumb: bool) -> list[float]:
    """Return spread and three flexions, from where each bone points in the one before it."""
    rest = np.array([math.sqrt(0.5), outward * math.sqrt(0.5), 0.0] if thumb else [0.0, outward, 0.0])
    # Components toward the thumb's side, along the hand, and out of the palm.
    directions = [(rotation @ rest) * (1.0, outward, -1.0) for rotation in rotations]
    across, along, down = directions[0]
    if not thumb:
        flexions = [math.atan2(down, along) for _, along, down in directions]
        return [math.atan2(across, math.hypot(along, down)), *flexions]
    base = [math.atan2(down, across), math.pi / 4 - math.atan2(math.hypot(across, down), along)]
    return base + [math.pi / 4 - math.atan2(across, along) for across, along, _ in directions[1:]]
