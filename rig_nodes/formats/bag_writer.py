"""Writing ROS 2 bags that stay readable if the writer is killed or the disk fills up."""

import json
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError
from rosbags.rosbag2.metadata import dump_qos_v8, dump_qos_v9

from rig_nodes.formats.bag_files import MCAP_ENDING, standard_types
from rig_nodes.model.errors import InputError, unknown_name

# Version 8 with sqlite3 is what Humble can play too.
STORAGES = {"mcap": (StoragePlugin.MCAP, 9), "sqlite3": (StoragePlugin.SQLITE3, 8)}
_FOR_EVER = QosTime(9223372036, 854775807)
_DISK_ERRORS = (OSError, sqlite3.Error)


@dataclass(frozen=True)
class Offer:
    """The QoS that a topic was published with, and that a player will offer again."""

    reliable: bool = True
    latched: bool = False
    depth: int = 10

    def as_qos(self) -> Qos:
        return Qos(
            QosHistory.KEEP_LAST,
            self.depth,
            QosReliability.RELIABLE if self.reliable else QosReliability.BEST_EFFORT,
            QosDurability.TRANSIENT_LOCAL if self.latched else QosDurability.VOLATILE,
            _FOR_EVER,
            _FOR_EVER,
            QosLiveliness.AUTOMATIC,
            _FOR_EVER,
            False,
        )


class BagWriter:
    """A new bag folder; an existing path is refused. After each `flush` it is a whole bag to any ROS tool.

    If the disk fails, the bag is left as of the last flush, and an InputError is raised.
    """

    def __init__(self, path: str | Path, storage: str = "mcap") -> None:
        if storage not in STORAGES:
            raise unknown_name("bag storage", storage, STORAGES)
        self.path = Path(path)
        plugin, version = STORAGES[storage]
        try:
            self._writer: Any = Writer(self.path, version=version, storage_plugin=plugin)  # type: ignore[arg-type]
            self._writer.open()
        except WriterError:
            raise InputError(f"{path}: it exists and is never overwritten; choose a new name") from None
        except _DISK_ERRORS as error:
            raise InputError(f"{path}: cannot write a bag there: {error}; choose another place") from None
        self._storage: Any = self._writer.storage
        self._mcap = storage == "mcap"
        self._connections: dict[str, Any] = {}
        self._pending: list[tuple[Connection, int, bytes]] = []
        self._time = self._whole_until = 0
        self.flush()

    def add_topic(self, topic: str, kind: str, offer: Offer | None = None) -> None:
        """Declare a topic of a standard type, such as `sensor_msgs/msg/JointState`."""
        if kind not in standard_types().fielddefs:
            raise InputError(f"{topic}: {kind} is not a standard type; record it with ros2 bag")
        self._connections[topic] = self._writer.add_connection(
            topic, kind, typestore=standard_types(), offered_qos_profiles=[(offer or Offer()).as_qos()]
        )

    def write(self, topic: str, time: int, data: bytes) -> None:
        """Add a serialized message at `time` in nanoseconds. Messages stay in the order of writing."""
        self._time = max(self._time, time)
        self._pending.append((self._connections[topic], self._time, data))

    def flush(self) -> None:
        if not self._writer.storage:
            return
        try:
            self._write_pending()
            if self._mcap:
                self._end_mcap_for_now()
            else:
                self._storage.conn.commit()
            self._write_metadata()
        except _DISK_ERRORS as error:
            raise self._give_up(error) from None

    def close(self) -> None:
        self.flush()
        if self._writer.storage:
            try:
                self._writer.close()
            except _DISK_ERRORS as error:
                raise self._give_up(error) from None

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write_pending(self) -> None:
        pending, self._pending = self._pending, []
        for message in pending:
            self._writer.write(*message)

    def _end_mcap_for_now(self) -> None:
        """Finish the file without an index, and go back to where the next chunk will overwrite that."""
        if self._storage.chunk.bio.tell():
            self._storage.close_chunk()
        file = self._storage.bio
        end = file.tell()
        file.write(MCAP_ENDING)
        file.flush()
        self._whole_until = file.seek(end)

    def _give_up(self, error: Exception) -> InputError:
        with suppress(*_DISK_ERRORS):
            self._writer.abort()
        if self._mcap:
            with suppress(OSError), self._storage.path.open("r+b") as file:
                file.truncate(self._whole_until + len(MCAP_ENDING))
                file.seek(self._whole_until)
                file.write(MCAP_ENDING)
        return InputError(f"{self.path}: cannot write on: {error}; the bag keeps what came before")

    def _write_metadata(self) -> None:
        """Write what the library does only on closing. JSON is YAML, and quick enough to repeat."""
        writer = self._writer
        count = sum(writer.counts.values())
        span = {
            "starting_time": {"nanoseconds_since_epoch": writer.min_timestamp if count else 0},
            "duration": {"nanoseconds": max(0, writer.max_timestamp - writer.min_timestamp)},
            "message_count": count,
        }
        topics = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": connection.msgtype,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": _dumped_qos(
                        tuple(connection.ext.offered_qos_profiles), writer.version
                    ),
                    "type_description_hash": connection.digest,
                },
                "message_count": writer.counts[connection.id],
            }
            for topic, connection in self._connections.items()
        ]
        information = {
            "version": writer.version,
            "storage_identifier": writer.storage_plugin.name.lower(),
            "relative_file_paths": [self._storage.path.name],
            "files": [{"path": self._storage.path.name, **span}],
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "custom_data": None,
            "ros_distro": "rosbags",
            **span,
        }
        scratch = self.path / "metadata.yaml.tmp"
        scratch.write_text(
            json.dumps({"rosbag2_bagfile_information": information}, ensure_ascii=False), "utf-8"
        )
        scratch.replace(self.path / "metadata.yaml")


@cache
def _dumped_qos(profiles: tuple[Qos, ...], version: int) -> object:
    return (dump_qos_v9 if version >= 9 else dump_qos_v8)(list(profiles))
