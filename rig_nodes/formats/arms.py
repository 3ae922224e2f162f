"""An arm file, which with a URDF says all that steering an arm needs. docs/arm.md has the format."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from lxml import etree

from rig_nodes.control.arm import Arm, Gripper, Limits, arm_links
from rig_nodes.control.capsules import Capsule
from rig_nodes.formats.arm_shapes import capsules_around
from rig_nodes.formats.description import find_file, read_description
from rig_nodes.formats.documents import Entry, read_document
from rig_nodes.formats.packing import WORLD
from rig_nodes.formats.resources import resource
from rig_nodes.formats.urdf import load_urdf, parse_urdf
from rig_nodes.formats.xml_files import parse_xml
from rig_nodes.model.errors import InputError, unknown_name
from rig_nodes.model.skeleton import Skeleton

FORMAT, VERSION = "rig_nodes arm", 1
_REQUIRED = ("format", "version", "base", "tool", "home", "speed", "acceleration", "workspace", "table")
_OPTIONAL = (
    "urdf",
    "tool_at_home",
    "following_error",
    "margin",
    "tool_speed",
    "gripper",
    "capsules",
    "never_meet",
)
_SAME_ARM = 0.01  # m between the URDF's tool and the file's
_MOUNT = "arm_mount"


def load_arm(
    preset: str | Path, urdf: str | Path = "", mount: Sequence[float] = (0, 0, 0, 0)
) -> tuple[Arm, str]:
    """Return an arm and its URDF text, given a preset's name or an arm file.

    `urdf` replaces the file's own. `mount` is x, y, z and yaw of the URDF's root in `world`.
    """
    path = _find(str(preset))
    root = read_document(path, FORMAT, VERSION)
    fields = root.mapping(_OPTIONAL, _REQUIRED)
    if not urdf:
        if "urdf" not in fields:
            raise InputError(f"{path}: this arm comes without a URDF; give its driver's with urdf:=FILE")
        if not (found := find_file(fields["urdf"].text(), path.parent)):
            raise fields["urdf"].error(f"cannot find {fields['urdf'].text()}; check the path")
        urdf = found
    text = read_description(urdf)
    skeleton = parse_urdf(text, source=str(urdf))
    base, tool = (fields[key].text(skeleton.link_names, f"link of {urdf}") for key in ("base", "tool"))
    text = _mounted(text, skeleton.link_names[0], mount)
    skeleton = parse_urdf(text, source=str(urdf))
    try:
        names = [skeleton.links[i].joint.name for i in arm_links(skeleton, base, tool)]
    except InputError as error:
        raise fields["tool"].error(str(error)) from None
    home, limits = fields["home"].vector(len(names)), _limits(fields, names)
    gripper = _gripper(fields["gripper"], skeleton, names) if "gripper" in fields else None
    given = [_capsule(item, names) for item in fields["capsules"].items()] if "capsules" in fields else []
    try:
        capsules = capsules_around(skeleton, base, tool, home, gripper, given)
        arm = Arm(skeleton, base, tool, home, limits, capsules, gripper)
    except InputError as error:
        raise InputError(f"{path} with {urdf}: {error}") from None
    if "tool_at_home" in fields:
        position = arm.tool_pose(home)[:3, 3]
        if np.linalg.norm(position - fields["tool_at_home"].vector(3)) > _SAME_ARM:
            raise fields["tool_at_home"].error(
                f"{urdf} has the tool at {position.round(3).tolist()}, so it is another arm's URDF"
            )
    return arm, text


def load_props(address: str) -> Skeleton | None:
    """Return the things around a simulated arm, from a URDF's path or package:// address, if one is given."""
    if not address:
        return None
    return load_urdf(find_file(address, resource("urdf")) or address if "://" in address else address)


def _find(preset: str) -> Path:
    if preset.lower().endswith((".yaml", ".yml")):
        return Path(preset).expanduser().absolute()
    shipped = {path.stem: path for path in sorted(resource("config/arms").glob("*.yaml"))}
    if preset not in shipped:
        raise unknown_name("arm preset", preset, [*shipped, "or a .yaml file"])
    return shipped[preset]


def _mounted(text: str, root: str, mount: Sequence[float]) -> str:
    """Return the URDF with a new root, `world`, in which its own root is fixed."""
    if len(mount) != 4:
        raise InputError("mount: give four numbers: x, y, z in metres, and yaw in radians")
    robot = parse_xml(text, "URDF")
    for path, attribute in ("link", "name"), ("joint/parent", "link"), ("joint/child", "link"):
        for tag in robot.iterfind(path):
            if tag.get(attribute) == WORLD:
                tag.set(attribute, _MOUNT)
    etree.SubElement(robot, "link", name=WORLD)
    joint = etree.SubElement(robot, "joint", name=f"{_MOUNT}_joint", type="fixed")
    etree.SubElement(joint, "parent", link=WORLD)
    etree.SubElement(joint, "child", link=_MOUNT if root == WORLD else root)
    etree.SubElement(joint, "origin", xyz=" ".join(map(str, mount[:3])), rpy=f"0 0 {mount[3]}")
    return etree.tostring(robot, encoding="unicode")


def _limits(fields: dict[str, Entry], joints: list[str]) -> Limits:
    count, bodies = len(joints), ["base", *joints]

    def pair(entry: Entry) -> frozenset[int]:
        if len(entry.items()) != 2:
            raise entry.error("name two joints, as in [base, joint_2]")
        return frozenset(bodies.index(item.text(bodies, "joint")) for item in entry.items())

    def per_joint(entry: Entry, highest: float) -> np.ndarray:
        if entry.is_list:
            entry.vector(count)
        return np.array(
            [e.number(1e-3, highest) for e in (entry.items() if entry.is_list else [entry] * count)]
        )

    corners = fields["workspace"].mapping([], ["lowest", "highest"])
    workspace = np.array([corners["lowest"].vector(3), corners["highest"].vector(3)])
    if not (workspace[1] - workspace[0] >= 0.05).all():
        raise fields["workspace"].error("highest must exceed lowest by 0.05 m or more in each of x, y and z")
    if np.abs(workspace).max() > 20:
        raise fields["workspace"].error("the workspace reaches beyond 20 m; give it in metres")
    error = per_joint(fields["following_error"], 0.5) if "following_error" in fields else np.full(count, 0.15)
    return Limits(
        speed=per_joint(fields["speed"], 5.0),
        acceleration=per_joint(fields["acceleration"], 50.0),
        following_error=error,
        workspace=workspace,
        table=fields["table"].number(-20, 20),
        margin=fields["margin"].number(0, 0.1) if "margin" in fields else 0.01,
        tool_speed=fields["tool_speed"].number(1e-3, 2.0) if "tool_speed" in fields else 0.25,
        never_meet={pair(item) for item in fields["never_meet"].items()} if "never_meet" in fields else (),
    )


def _gripper(entry: Entry, skeleton: Skeleton, arm_joints: list[str]) -> Gripper:
    fields = entry.mapping(["tips"], ["joints", "open", "closed", "seconds"])
    valid = [name for name in skeleton.joint_names if name not in arm_joints and "/" not in name]
    joints = [item.text(valid, "gripper joint") for item in fields["joints"].items()]
    tips = [item.text(valid, "gripper joint") for item in fields["tips"].items()] if "tips" in fields else []
    if not joints or len(tips) not in (0, len(joints)) or len({*joints, *tips}) != len(joints + tips):
        raise entry.error("name each of the gripper's joints once, and either one tip for each or none")
    links = skeleton.joint_links[[skeleton.joint_index(name) for name in joints]]
    driven = [skeleton.links[link].joint for link in links]
    lowest, highest = max(joint.lower for joint in driven), min(joint.upper for joint in driven)
    opened, closed = (fields[key].number(lowest, highest) for key in ("open", "closed"))
    if opened == closed:
        raise fields["closed"].error("open and closed are the same position; change one")
    quickest = max(abs(closed - opened) / joint.velocity if joint.velocity > 0 else 0.0 for joint in driven)
    return Gripper(joints, opened, closed, max(fields["seconds"].number(0.05, 60), quickest), tips)


def _capsule(entry: Entry, joints: list[str]) -> Capsule:
    fields = entry.mapping([], ["on", "from", "to", "radius"])
    bodies = ["base", *joints]
    ends = np.array([fields["from"].vector(3), fields["to"].vector(3)])
    if np.abs(ends).max() > 20:
        raise entry.error("the capsule lies beyond 20 m; give it in metres")
    return Capsule(bodies.index(fields["on"].text(bodies, "joint")), ends, fields["radius"].number(1e-3, 1.0))
