"""OSC datagrams to messages."""

import re
from typing import Any

from pythonosc.osc_message import OscMessage

from rig_nodes.model.errors import InputError

_BUNDLE = b"#bundle\0"
_BUNDLE_HEAD = 16  # the word and a time tag, which live trackers have no use for
_MOST_NESTING = 8
_OTHER_TYPE = re.compile(rb"([^\0]*)\0+,[ihfdsbrmtTFN\[\]]*[^ihfdsbrmtTFN\[\]\0]")


def osc_messages(datagram: bytes, depth: int = 0) -> list[tuple[str, list[Any]]]:
    """Return each message's address and arguments, in order. With an unknown type it has no arguments.

    Bundles are split here, since the library's reader never returns from an element of negative size.
    """
    if datagram.startswith(b"/"):
        if other := _OTHER_TYPE.match(datagram):  # the library would log each such type, and misread the rest
            return [(other[1].decode(errors="replace"), [])]
        try:
            message = OscMessage(datagram)
        except Exception:  # beside its own ParseError, it lets decoding errors through
            raise InputError("a malformed OSC message") from None
        return [(message.address, message.params)]
    if not datagram.startswith(_BUNDLE) or len(datagram) < _BUNDLE_HEAD or depth >= _MOST_NESTING:
        raise InputError("not an OSC message or bundle")
    messages, start = [], _BUNDLE_HEAD
    while start < len(datagram):
        end = start + 4 + int.from_bytes(datagram[start : start + 4], "big")
        if end > len(datagram):
            raise InputError("an OSC bundle is cut off")
        messages += osc_messages(datagram[start + 4 : end], depth + 1)
        start = end
    return messages
