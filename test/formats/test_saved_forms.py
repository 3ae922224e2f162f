"""Files as Windows, spreadsheets and people save them read as the clean ones do, or name what is unclear."""

import pickle
import re

import numpy as np
import pytest
from support.readers import READERS, lay_out

from rig_nodes import InputError

DOCUMENTS = [name for name in READERS if name.endswith(".yaml")]
ROBOTS = ["robot.urdf", "robot.xacro"]


def commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text)


def padded(text):
    """A spreadsheet gives every row as many cells as the longest."""
    rows = text.splitlines()
    tabs = max(row.count("\t") for row in rows)
    return "".join(row + "\t" * (tabs - row.count("\t")) + "\n" for row in rows)


ANY_TEXT = {
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old Mac, no last line end": lambda text: text.rstrip("\n").replace("\n", "\r"),
    "blank lines and blanks": lambda text: "\n" + text.replace("\n", "  \n \n"),
}
FORMS = {
    "walk.trc": {
        "padded rows": padded,
        "semicolons and decimal commas": lambda text: commas(padded(text)).replace("\t", ";"),
        "commas and quotes": lambda text: re.sub(r"[^\t\n]+", r'"\g<0>"', text).replace("\t", ","),
        "a title and true minus signs": lambda text: "Café 3\n".encode() + text.replace("-", "−").encode(),
    },
    "take.bvh": {
        "decimal commas": commas,
        "padded rows": lambda text: padded(re.sub(" +", "\t", text)),
        "lower case": lambda text: re.sub(
            "HIERARCHY|JOINT|OFFSET|MOTION", lambda word: word[0].lower(), text
        ),
        "braces after names": lambda text: re.sub(r"\s+\{", " {", text),
    },
    "trackers.csv": {
        "Excel's separator line": lambda text: "sep=;\n" + commas(text.replace(",", ";")),
        "an empty row of units": lambda text: text.replace("\n", "\n" + "-," * 22 + "-\n", 1),
        "reversed columns": lambda text: "\n".join(
            ",".join(row.split(",")[::-1]) for row in text.splitlines()
        ),
    },
    **{
        name: {
            "pasted from a web page": lambda text: "---\n" + text.replace(": ", ":\xa0"),
            "comments in Windows-1252": lambda text: text.replace("\n", " # 5 °C\n").encode("cp1252"),
        }
        for name in DOCUMENTS
    },
    **{
        name: {
            "Windows-1252": lambda text: text.replace("<link", "<!-- 5° --><link").encode("cp1252"),
            "a default namespace": lambda text: text.replace("<robot ", '<robot xmlns="http://www.ros.org" '),
        }
        for name in ROBOTS
    },
}


@pytest.fixture
def read(tmp_path):
    """Return a function that reads a sample after a change."""
    lay_out(tmp_path)

    def changed(name, change):
        content = change(READERS[name].sample().decode().replace("\r\n", "\n"))
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return READERS[name].read(tmp_path / name)

    return changed


@pytest.mark.parametrize("name", FORMS)
def test_a_file_reads_the_same_however_it_was_saved(read, name):
    clean = pickle.dumps(read(name, str))
    forms = (ANY_TEXT | FORMS[name]).items()
    assert [form for form, save in forms if pickle.dumps(read(name, save)) != clean] == []


def test_a_row_of_units_is_obeyed(read):
    def in_inches(text):
        header, *rows = text.splitlines()
        is_length = np.array([bool(re.search("_[xyz]$", name)) for name in header.split(",")])
        values = np.loadtxt(rows, delimiter=",") / np.where(is_length, 0.0254, 1)
        lines = [np.where(is_length, "[in]", ""), *values.astype(str)]
        return "\n".join([header, *map(",".join, lines)])

    np.testing.assert_allclose(read("trackers.csv", in_inches)[0].poses, read("trackers.csv", str)[0].poses)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("walk.trc", "1055.275020", "1,055.275", "line 7.*no thousands separator"),
        ("walk.trc", "1055.275020", "#DIV/0!", "line 7.*'#DIV/0!' is not a number"),
        ("walk.trc", "\n2\t0.017000", "\n\t", "line 8: the time is missing"),
        ("take.bvh", "CHANNELS", "\x1b[2JCHANNELS", r"unknown word '\\x1b\[2JCHANNELS'"),
        ("calibration.yaml", "0.27", "0,27", "line 6: '0,27' has a decimal comma"),
        ("calibration.yaml", "0.084", "0,084", "line 9: '0,084' may be one number or two"),
        ("panel.yaml", "[-0.1, 0.11]", "[-0,1, 0.11]", "line 12: '-0,1' may be one number or two"),
        ("scene.yaml", "rate: 5", "rate: [0,5, 1,5]", "line 19: '0,5' may be one number or two"),
        (
            "procedure.yaml",
            "text: Heat",
            "text: Heat, then wait",
            "line 15.*'then wait'; put the text in quotes",
        ),
        ("robot.urdf", "0 0 0.333", "0 0 0,333", "0,333"),
    ],
)
def test_what_is_unclear_is_named(read, name, old, new, message):
    with pytest.raises(InputError, match=message):
        read(name, lambda text: text.replace(old, new, 1))


# Keys that the user names. A scene's parameters are checked by their node, which alone knows them.
OWN_NAMES = {
    "panel.yaml": "motor throttle running speed note",
    "marker_mapping.yaml": "M1 M2 M3 Head",
    "scene.yaml": "arm robot storage id diagnostics_rate",
}


@pytest.mark.parametrize("name", sorted(set(DOCUMENTS) - {"parameters.yaml"}))
def test_every_misspelt_key_is_refused_with_the_right_one(read, name):
    text = re.sub("#.*", "", READERS[name].sample().decode())
    ends = {key[1]: key.end(1) for key in re.finditer(r"(?<![/\w])(\w+):\s", text)}
    for key in ends.keys() - OWN_NAMES.get(name, "").split():
        with pytest.raises(InputError, match=f"Did you mean '{key}'"):
            read(name, lambda _, key=key: text[: ends[key]] + key[-1] + text[ends[key] :])
