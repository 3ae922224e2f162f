"""Any robot's motion from a bag, with the URDF that fits it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from rig_nodes.formats.bag_files import Bag, is_bag
from rig_nodes.formats.bags import read_joint_track
from rig_nodes.formats.description import read_description
from rig_nodes.formats.drawable import drawable
from rig_nodes.formats.resources import resource
from rig_nodes.formats.urdf import parse_urdf
from rig_nodes.model.errors import InputError
from rig_nodes.model.motion import JointTrack

_JOINT_STATE, _TEXT = "sensor_msgs/msg/JointState", "std_msgs/msg/String"
_MESSAGES_TO_NAME_JOINTS = 200
_MOST_LISTED = 40


@dataclass(frozen=True, eq=False)
class RobotRecording:
    description: str
    joints: JointTrack  # only those that the description has


def jaco_description() -> str:
    return read_description(resource("urdf/jaco.urdf.xacro"))


def read_robot_bag(path: str | Path, urdf: str, topic: str, notes: list[str]) -> RobotRecording:
    """Return a robot's motion. Whatever had to be assumed or left out is added to `notes`.

    Without `urdf`, the robot is one that the bag describes, or the JACO. Without `topic`, the JointState
    topic that names most of its joints is played.
    """
    if not is_bag(path):
        raise InputError(f"{path}: not a bag; give a ROS 2 bag's folder, or a .bag, .mcap or .db3 file")
    with Bag(path) as bag:
        wanted = f"/{topic.lstrip('/')}"
        named = {
            name: _joints_named(bag, name)
            for name, kind in bag.topics.items()
            if kind == _JOINT_STATE and (not topic or name == wanted)
        }
        if not any(named.values()):
            raise refusal(bag, f"sensor_msgs/JointState messages{f' on {wanted}' if topic else ''}")
        texts = (
            {urdf: read_description(urdf)} if urdf else _descriptions(bag) | {"the JACO": jaco_description()}
        )
        joints = {source: parse_urdf(text, source=source).joint_names for source, text in texts.items()}
        source, topic = max(
            ((source, name) for source in texts for name in named),
            key=lambda pair: len(set(joints[pair[0]]) & set(named[pair[1]])),
        )
        if not set(joints[source]) & set(named[topic]):
            found = "; ".join(f"{name} has {_listed(names, 8)}" for name, names in named.items())
            raise refusal(
                bag,
                f"joints of {source} ({_listed(joints[source], 8)})",
                f"{found}. Give this robot's URDF with urdf:=FILE",
            )
        track = read_joint_track(bag, topic, joints[source], notes)
    notes.append(f"playing {topic} on {source}")
    if ignored := [name for name in named[topic] if name not in joints[source]]:
        notes.append(f"left out joints that the URDF does not move by themselves: {_listed(ignored)}")
    if missing := [name for name in joints[source] if name not in track.names]:
        notes.append(f"never recorded, and shown at rest: {_listed(missing)}")
    return RobotRecording(drawable(texts[source], source, notes), track)


def robot_namespace(path: str | Path, joints: Collection[str]) -> str | None:
    """Return the namespace of a bag whose `joint_states` name the most of these joints, if any names one."""
    with Bag(path) as bag:
        counts = {
            name.rpartition("/")[0]: len(set(joints).intersection(_joints_named(bag, name)))
            for name, kind in sorted(bag.topics.items())
            if kind == _JOINT_STATE and name.endswith("/joint_states")
        }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def refusal(bag: Bag, wanted: str, cure: str = "Give a bag that has them") -> InputError:
    """Return the error for a bag that lacks what is wanted, with what it has."""
    topics = _listed([f"{name} ({kind.replace('/msg/', '/')})" for name, kind in sorted(bag.topics.items())])
    return InputError(f"{bag.path}: wanted {wanted}. Its topics are {topics}. {cure}")


def _joints_named(bag: Bag, topic: str) -> list[str]:
    messages = zip(range(_MESSAGES_TO_NAME_JOINTS), bag.messages([topic]), strict=False)
    return list(dict.fromkeys(name for _, (_, _, message) in messages for name in message.name))


def _descriptions(bag: Bag) -> dict[str, str]:
    """Return the URDF texts in a bag by topic, leaving out those that are none."""
    topics = [name for name, kind in bag.topics.items() if kind == _TEXT and name.endswith("description")]
    texts = {name: message.data for name, _, message in bag.messages(topics)}
    for name in list(texts):
        try:
            parse_urdf(texts[name])
        except InputError:
            del texts[name]
    return dict(sorted(texts.items(), key=lambda item: item[0].startswith("/operator/")))


def _listed(names: list[str], most: int = _MOST_LISTED) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return (", ".join(names[:most]) or "none") + more
