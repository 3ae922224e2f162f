"""Records topics into a ROS 2 bag, with their QoS, as they appear."""

from fnmatch import fnmatchcase
from importlib import import_module
from itertools import count
from pathlib import Path

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from rig_nodes.formats.bag_writer import STORAGES, BagWriter, Offer
from rig_nodes.model.errors import InputError
from rig_nodes.ros.node import RigNode
from rig_nodes.ros.run import run

_POLL_RATE = 20.0  # Hz
_QUEUE = 1000  # messages a topic, to bridge a slow disk
_DISORDER = 50_000_000  # ns by which messages of two topics may be read out of order


class Recorder(RigNode):
    finds_topics_later = True

    def __init__(self) -> None:
        super().__init__("recorder")
        path = self.parameter("bag", "", "The folder to create; if it exists, a number is added to the name")
        storage = self.parameter("storage", "mcap", "The bag's storage", choices=STORAGES)
        self._wanted = self._patterns("topics", ["/*"], "Topics to record")
        self._unwanted = self._patterns(
            "exclude", ["/*/skin", "/rosout", "/parameter_events"], "Topics to omit"
        )
        self.timer(_POLL_RATE, self.poll, wall=True)
        self.timer(self.rate("flush_rate", 4.0, "Writes to the disk"), self._flush, wall=True)
        self.timer(self.rate("discovery_rate", 10.0, "Looks for new topics"), self._discover, wall=True)
        self.refuse_unknown_parameters()  # before a folder is made
        if not path:
            raise InputError("parameter bag: name a new folder to record in")
        self._bag: BagWriter | None = self._open(Path(path), storage)
        self._seen: set[str] = set()
        self._last_time, self._looped = 0, self.checkpoint.get("looped", 0)

    def _open(self, path: Path, storage: str) -> BagWriter | None:
        """A respawned recorder goes on in its own bag. If it cannot, the scene goes on without it."""
        try:
            own = self.checkpoint.get("bag")
            bag = BagWriter(own or _unused(path), storage, resume=bool(own))
        except InputError as error:
            if not own:
                raise
            self.problem("disk", f"recording has stopped: {error}")
            return None
        self.checkpoint.save(bag=bag.path)
        self.get_logger().info(f"recording to {bag.path}")
        return bag

    def _patterns(self, name: str, default: list[str], description: str) -> list[str]:
        patterns = self.parameter(name, default, f"{description}; * matches anything")
        return [
            each if each.startswith("/") else f"{self.get_namespace().rstrip('/')}/{each}"
            for each in patterns
        ]

    def _discover(self) -> None:
        for topic, kinds in self.get_topic_names_and_types():
            if topic in self._seen or not self._bag:
                continue
            if not _matches(topic, self._wanted) or _matches(topic, self._unwanted):
                self._seen.add(topic)
            elif publishers := self.get_publishers_info_by_topic(topic):
                self._seen.add(topic)
                try:
                    self._record(self._bag, topic, kinds[0], [each.qos_profile for each in publishers])
                except (InputError, ImportError, AttributeError) as error:
                    self.problem(topic, f"not recording {topic}: {error}")

    def _record(self, bag: BagWriter, topic: str, kind: str, offered: list[QoSProfile]) -> None:
        """Subscribe as strictly as every publisher allows."""
        offer = Offer(
            reliable=all(each.reliability == ReliabilityPolicy.RELIABLE for each in offered),
            latched=all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offered),
        )
        profile = QoSProfile(
            depth=_QUEUE,
            reliability=ReliabilityPolicy.RELIABLE if offer.reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if offer.latched else DurabilityPolicy.VOLATILE,
        )
        module, _, name = kind.rpartition("/")
        message_type = getattr(import_module(module.replace("/", ".")), name)
        bag.add_topic(topic, kind, offer)
        self.subscribe(
            message_type, topic, lambda data: self._write(topic, data), profile, raw=True, polled=True
        )

    def _write(self, topic: str, data: bytes) -> None:
        if self._bag:
            now = self.arrival()
            if self._last_time - now > _DISORDER:  # the bag's time goes on when ROS time jumps back
                self._looped += self._last_time - now
                self.checkpoint.save(looped=self._looped)
            self._last_time = now
            self._bag.write(topic, now + self._looped, data)

    def _flush(self) -> None:
        try:
            if self._bag:
                self._bag.flush()
        except InputError as error:  # the scene goes on without a recording
            self._bag = None
            self.problem("disk", f"recording has stopped: {error}")

    def close(self) -> None:
        self.poll()
        if self._bag:
            self._bag.close()


def _matches(topic: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(topic, pattern) for pattern in patterns)


def _unused(path: Path) -> Path:
    """Return the first of path, path_2, path_3 ... that is free."""
    candidates = (Path(f"{path}_{number}") if number > 1 else path for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())


def main() -> None:
    run(Recorder)


if __name__ == "__main__":
    main()
