"""What the page shows, as keyed items of which only the newest is kept.

Each browser has a `Reader` that remembers which keys it has not seen. A slow browser therefore skips values,
never misses a removal, and costs no more memory than the scene itself. Any thread may call anything here.

On the wire an item is two little-endian uint32 (the sizes of its head and of its arrays), a JSON head, and
the arrays that the head lists. Each part is padded to four bytes. page/link.js reads it.
"""

import json
import struct
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Key = tuple[str | int, ...]  # the kind of item, then whatever tells it from others of its kind


def pack_item(key: Key, fields: dict[str, Any] | None) -> bytes:
    """Return an item's bytes. Fields are JSON values or NumPy arrays; no fields at all means a removal."""
    arrays = {name: value for name, value in (fields or {}).items() if isinstance(value, np.ndarray)}
    head = {
        "key": key,
        "value": fields and {name: value for name, value in fields.items() if name not in arrays},
        "arrays": [(name, array.dtype.str[1:], array.size) for name, array in arrays.items()],
    }
    text = json.dumps(head, allow_nan=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    body = b"".join(array.tobytes() + bytes(-array.nbytes % 4) for array in arrays.values())
    return struct.pack("<II", len(text), len(body)) + text + body


class Reader:
    """One browser's unsent items. `wake` is called when there may be something to take."""

    def __init__(self, items: dict[Key, bytes], lock: threading.Lock, wake: Callable[[], None]) -> None:
        self.unsent = dict(items)
        self.wake = wake
        self._known: set[Key] = set()
        self._removals: set[Key] = set()
        self._lock = lock

    def tell(self, kind: str, **fields: Any) -> None:
        """Send an item to this browser alone."""
        with self._lock:
            self.unsent[(kind,)] = pack_item((kind,), fields)
        self.wake()

    def take(self) -> bytes:
        with self._lock:
            removals, self._removals = self._removals, set()
            items, self.unsent = self.unsent, {}
            self._known -= removals
            self._known.update(items)
        return b"".join([*(pack_item(key, None) for key in removals), *items.values()])

    def forget(self, key: Key) -> None:
        self.unsent.pop(key, None)
        if key in self._known:
            self._removals.add(key)


class Feed:
    """Changes reach the readers at the next `flush`."""

    def __init__(self) -> None:
        self._items: dict[Key, bytes] = {}
        self._changes: dict[Key, bytes | None] = {}
        self._ends: dict[Key, float] = {}
        self._readers: list[Reader] = []
        self._lock = threading.Lock()

    @property
    def readers(self) -> int:
        return len(self._readers)

    @property
    def awaited(self) -> bool:
        """Tell whether some browser has taken all that there was, so that a new frame would be seen."""
        return any(not reader.unsent for reader in self._readers)

    def attach(self, wake: Callable[[], None]) -> Reader:
        with self._lock:
            reader = Reader(self._items, self._lock, wake)
            self._readers = [*self._readers, reader]
        return reader

    def detach(self, reader: Reader) -> None:
        with self._lock:
            self._readers = [other for other in self._readers if other is not reader]

    def put(self, key: Key, fields: dict[str, Any], seconds: float | None = None) -> None:
        """Set an item, for ever or for some `seconds` of wall time."""
        item = pack_item(key, fields)
        with self._lock:
            self._changes[key] = item
            if seconds is not None:
                self._ends[key] = time.monotonic() + seconds

    def remove(self, key: Key) -> None:
        with self._lock:
            self._changes[key] = None

    def flush(self) -> None:
        now, changed = time.monotonic(), False
        with self._lock:
            for key in [key for key, end in self._ends.items() if end < now]:
                del self._ends[key]
                self._changes[key] = None
            for key, item in self._changes.items():
                if item == self._items.get(key):
                    continue
                changed = True
                if item is None:
                    del self._items[key]
                    for reader in self._readers:
                        reader.forget(key)
                else:
                    self._items[key] = item
                    for reader in self._readers:
                        reader.unsent[key] = item
            self._changes.clear()
        if changed:
            for reader in self._readers:
                reader.wake()
