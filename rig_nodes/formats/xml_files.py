"""The XML of robot descriptions, parsed without following entities or the network."""

import re
from pathlib import Path

from lxml import etree

from rig_nodes.formats.text import MEGABYTE, read_text
from rig_nodes.model.errors import InputError

MOST_BYTES = 32 * MEGABYTE
_MOST_TAGS = 500_000
_DEFAULT_NAMESPACE = re.compile(r"""(<robot\b[^<>]{0,2000}?\s)xmlns\s*=\s*("[^"<>]*"|'[^'<>]*')""")


def parse_xml(text: str, source: str) -> etree._Element:
    """Return the top element. As in ROS, a default namespace on <robot> means nothing."""
    if len(text) > MOST_BYTES or text.count("<") > _MOST_TAGS:
        raise InputError(
            f"{source}: more than {MOST_BYTES // MEGABYTE} MB or {_MOST_TAGS:,} tags; simplify it"
        )
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    body = _DEFAULT_NAMESPACE.sub(r"\1", re.sub(r"^(\s*)<\?xml[^>]*\?>", r"\1", text))
    try:
        return etree.fromstring(body.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source}, line {error.lineno}: not valid XML: {error.msg[:300]}") from None


def read_xml(path: str | Path) -> tuple[etree._Element, str]:
    """Return a file's top element, and its text without a prologue or comments."""
    top = parse_xml(read_text(path, MOST_BYTES).replace("\xa0", " "), str(path))
    return top, etree.tostring(top, encoding="unicode")
