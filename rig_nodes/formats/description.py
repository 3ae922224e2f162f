"""Robot description files to URDF text: xacro expansion, and finding packages and meshes."""

import os
import re
import threading
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from rig_nodes.formats.resources import resource
from rig_nodes.formats.text import MEGABYTE, read_text
from rig_nodes.model.errors import InputError, unknown_name

MOST_BYTES = 32 * MEGABYTE
_XACRO_LOCK = threading.Lock()  # xacro keeps its state in globals


def parse_xml(text: str, source: str) -> etree._Element:
    """Parse XML without following entities or the network."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    body = re.sub(r"^(\s*)<\?xml[^>]*\?>", r"\1", text)
    try:
        return etree.fromstring(body.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source}, line {error.lineno}: not valid XML: {error.msg}") from None


def read_description(path: str | Path, arguments: Mapping[str, object] | None = None) -> str:
    """Return a URDF or xacro file as URDF text, with each mesh that can be found as a `file://` URI."""
    text = read_text(path, MOST_BYTES)
    robot = parse_xml(text, str(path))
    folder = Path(path).absolute().parent
    if any("xacro" in tag.tag or "${" in "".join(tag.attrib.values()) for tag in robot.iter("{*}*")):
        robot = parse_xml(_expand(robot, Path(path), arguments or {}), f"{path} (expanded)")
    elif arguments:
        raise InputError(f"{path}: plain URDF takes no arguments; leave out {', '.join(arguments)}")
    for tag in robot.iter("mesh", "texture"):
        if found := find_file(tag.get("filename", ""), folder):
            tag.set("filename", f"file://{found}")
    # Blank lines stand in for the prologue, so that errors name the file's own lines.
    return "\n" * ((robot.sourceline or 1) - 1) + etree.tostring(robot, encoding="unicode")


def _expand(robot: etree._Element, path: Path, arguments: Mapping[str, object]) -> str:
    import xacro

    used: set[str] = set()
    original = xacro.eval_extension

    def find(match: re.Match[str]) -> str:
        if (folder := find_package(match[1], path.absolute().parent)) is None:
            raise InputError(
                f"cannot find package '{match[1]}'; source its workspace or set ROS_PACKAGE_PATH"
            )
        return str(folder)

    def substitute(expression: str) -> str:
        """Resolve $(find ...) here, since xacro's own way needs an installed ROS workspace."""
        used.update(re.findall(r"\$\(arg\s+([^\s)]+)", expression))
        return original(re.sub(r"\$\(find\s+([^\s)]+)\s*\)", find, expression))

    with _XACRO_LOCK:
        xacro.eval_extension = substitute
        try:
            xacro.init_stacks(str(path))
            document = xacro.parse(etree.tostring(robot, encoding="unicode"))
            xacro.process_doc(document, mappings={name: str(value) for name, value in arguments.items()})
        except Exception as error:  # xacro evaluates the file's own expressions, which can raise anything
            raise InputError(f"{path}: xacro failed: {error}") from None
        finally:
            xacro.eval_extension = original
    declared = used | {tag.get("name", "") for tag in robot.iter("{*}arg")}
    for name in arguments:
        if name not in declared:
            raise unknown_name("xacro argument", name, sorted(declared), str(path))
    return document.toxml()


def find_package(name: str, near: Path) -> Path | None:
    """Return a ROS package's folder: around the file that names it, or else in the sourced workspaces."""
    around = [near, *near.parents]
    for folder in around:
        if folder.name == name or _package_name(folder) == name:
            return folder
    if name == "rig_nodes":
        return resource("urdf").parent
    candidates = [Path(p) / "share" / name for p in _path_variable("AMENT_PREFIX_PATH")]
    candidates += [Path(p) / name for p in _path_variable("ROS_PACKAGE_PATH")]
    candidates += [folder / name for folder in around[:4]]
    return next((folder for folder in candidates if folder.is_dir()), None)


def _path_variable(name: str) -> list[str]:
    return [entry for entry in os.environ.get(name, "").split(os.pathsep) if entry]


def _package_name(folder: Path) -> str | None:
    try:
        match = re.search(r"<name>\s*(\S+?)\s*</name>", (folder / "package.xml").read_text(errors="replace"))
    except OSError:
        return None
    return match[1] if match else None


def find_file(uri: str, near: Path) -> Path | None:
    """Return the file behind a `package://`, `file://` or relative name, or None if it is not there."""
    uri = uri.strip().replace("\\", "/")
    try:
        if uri.startswith("package://"):
            package, _, inside = uri.removeprefix("package://").partition("/")
            folder = find_package(package, near)
            candidates = [folder / inside] if folder else []
        else:
            name = uri.removeprefix("file://")
            candidates = [near / name, near / unquote(name)]
        return next((path.resolve() for path in candidates if path.is_file()), None)
    except (OSError, ValueError):
        return None
