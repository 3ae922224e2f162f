"""What the nodes for devices share."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

import numpy as np
from sensor_msgs.msg import JointState, Joy, MultiDOFJointState

from rig_nodes.devices.latest import Sample
from rig_nodes.formats.packing import pack_joint_state, pack_joy, pack_trackers
from rig_nodes.model.errors import InputError, unknown_name
from rig_nodes.model.human import ROLES
from rig_nodes.ros.node import RigNode

_TYPES = {"trackers": MultiDOFJointState, "gloves": JointState, "controllers": Joy}


class SamplePublisher:
    """Publishes the parts of a sample on those of `trackers`, `gloves` and `controllers` that are named."""

    def __init__(self, node: RigNode, *topics: str) -> None:
        self._publishers = {topic: node.publisher(_TYPES[topic], topic) for topic in topics}
        self._held: tuple[np.ndarray, np.ndarray] | None = None

    def publish(self, stamp: int, sample: Sample) -> None:
        if trackers := sample.trackers:
            self._publishers["trackers"].publish(
                pack_trackers(stamp, list(trackers), list(trackers.values()))
            )
        if fingers := sample.fingers:
            self._publishers["gloves"].publish(pack_joint_state(stamp, list(fingers), list(fingers.values())))
        if sample.controllers:
            self._publishers["controllers"].publish(pack_joy(stamp, *sample.controllers))
        elif self._held:  # controllers that are lost let go of everything
            self._publishers["controllers"].publish(pack_joy(stamp, *map(np.zeros_like, self._held)))
        self._held = sample.controllers


def role_map(name: str, entries: Sequence[str]) -> dict[str, str]:
    """Return what a parameter's `role=thing` entries give each role."""
    things: dict[str, str] = {}
    for entry in entries:
        role, _, thing = (part.strip() for part in entry.partition("="))
        if not thing:
            raise InputError(f"parameter {name}: write '{entry}' as role=name, as in head={entry}")
        if role not in ROLES:
            raise unknown_name("tracker role", role, ROLES, f"parameter {name}")
        if things.setdefault(role, thing) != thing:
            raise InputError(f"parameter {name}: {role} is given twice; keep one")
    return things


def device_module(name: str, distribution: str) -> ModuleType:
    """Import a module of `devices` that needs an optional package."""
    try:
        return import_module(f"rig_nodes.devices.{name}")
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is missing; pip install {distribution}") from None
    except (ImportError, OSError, AttributeError) as error:  # what PyOpenGL raises without libGL
        raise InputError(f"{distribution} does not load: {error}; install the system's libGL") from None
