"""The XML of robot descriptions, parsed without following entities or the network."""

import re
from pathlib import Path

from lxml import etree

from rig_nodes.formats.text import MEGABYTE, read_text
from rig_nodes.model.errors import InputError

MOST_BYTES = 32 * MEGABYTE
_MOST_TAGS, _MOST_PREFIXES = 500_000, 100
_PREFIX = re.compile(r"<([a-z]\w{0,40}):|\s([a-z]\w{0,40}):\w{1,80}=", re.ASCII | re.IGNORECASE)
_DEFAULT_NAMESPACE = re.compile(r"""(<robot\b[^<>]{0,2000}?\s)xmlns\s*=\s*("[^"<>]*"|'[^'<>]*')""")


def parse_xml(text: str, source: str) -> etree._Element:
    """Return the top element. As in ROS, a default namespace means nothing, and a prefix needs none."""
    if len(text) > MOST_BYTES or text.count("<") > _MOST_TAGS:
        raise InputError(
            f"{source}: more than {MOST_BYTES // MEGABYTE} MB or {_MOST_TAGS:,} tags; simplify it"
        )
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    body = _DEFAULT_NAMESPACE.sub(r"\1", re.sub(r"^(\s*)<\?xml[^>]*\?>", r"\1", text))
    try:
        return etree.fromstring(_with_prefixes_declared(body).encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source}, line {error.lineno}: not valid XML: {error.msg[:300]}") from None


def _with_prefixes_declared(text: str) -> str:
    used = {tag or attribute for tag, attribute in _PREFIX.findall(text)}
    lacking = sorted(used - {"xml", "xmlns", *re.findall(r"xmlns:(\w+)", text)})[:_MOST_PREFIXES]
    declarations = "".join(f' xmlns:{prefix}="urn:{prefix}"' for prefix in lacking)
    return re.sub(r"<robot(?=[\s>])", rf"\g<0>{declarations}", text, count=1)


def read_xml(path: str | Path) -> tuple[etree._Element, str]:
    """Return a file's top element, and its text without a prologue or comments."""
    top = parse_xml(read_text(path, MOST_BYTES).replace("\xa0", " "), str(path))
    return top, etree.tostring(top, encoding="unicode")
