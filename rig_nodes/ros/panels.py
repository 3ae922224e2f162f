"""The parameters by which every node of a training scene finds the same panels."""

from rig_nodes.model.errors import InputError
from rig_nodes.ros.node import RigNode
from rig_nodes.training.course import find_documents
from rig_nodes.training.panel_files import load_panels
from rig_nodes.training.panels import Panel


def declare_panels(node: RigNode) -> list[Panel]:
    none: list[str] = []
    places = node.parameter(
        "panels", none, "Panel files, or folders of them, as paths or package:// addresses"
    )
    extra = node.parameter("extra_panel", "", "One more panel file")
    if not places and not extra:
        raise InputError("parameter panels: name at least one panel file")
    return load_panels(find_documents([*places, extra]))
