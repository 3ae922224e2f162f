"""Stamps as integer nanoseconds, and the rule for stale and repeated ones."""

from collections.abc import Hashable
from dataclasses import dataclass

from builtin_interfaces.msg import Time

from rig_nodes.model.errors import InputError

SECOND = 1_000_000_000
_MESSAGES_TO_BELIEVE_A_JUMP = 3
_MOST_SOURCES = 256


def to_stamp(nanoseconds: int) -> Time:
    seconds, rest = divmod(nanoseconds, SECOND)
    return Time(sec=seconds, nanosec=rest)


@dataclass
class _Source:
    newest: int
    last_refused: int = 0
    refused_in_order: int = 0


class StampOrder:
    """Refuses stamps that do not advance, each source apart.

    One old stamp is stale. A few old stamps in a row that advance among themselves mean that time has jumped
    back (a bag looped, or an earlier stamp lay far in the future), and are followed from then on.
    """

    def __init__(self) -> None:
        self._sources: dict[Hashable, _Source] = {}

    def forget(self) -> None:
        self._sources.clear()

    def check(self, key: Hashable, stamp: int) -> None:
        """Raise InputError unless `stamp` is news from the source `key`."""
        source = self._sources.get(key)
        if source is None:
            if len(self._sources) >= _MOST_SOURCES:
                self.forget()
            self._sources[key] = _Source(stamp)
            return
        if stamp == source.newest:
            raise InputError("repeated stamp")
        if stamp < source.newest:
            source.refused_in_order = source.refused_in_order + 1 if stamp > source.last_refused else 1
            source.last_refused = stamp
            if source.refused_in_order < _MESSAGES_TO_BELIEVE_A_JUMP:
                raise InputError("stale stamp")
        source.newest, source.refused_in_order = stamp, 0
