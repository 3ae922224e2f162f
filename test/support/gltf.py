"""The Khronos validator and three.js as judges of glTF files, and edited copies of such files."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np

from support.data import ROOT, missing, require


def _tool(*arguments):
    if not (ROOT / "node_modules/gltf-validator").is_dir():
        missing("gltf-validator is not installed; run `npm ci`")
    command = [require("node"), Path(__file__).with_name("gltf_tool.mjs"), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def validator_problems(*files):
    return _tool("validate", *files)


def drawn_by_three(file, *seconds):
    """Return the vertices, and the bones' positions by name, at rest or at a time of the animation."""
    drawn = _tool("play", file, *seconds)
    return np.array(drawn["vertices"]), drawn["bones"]


def edited_glb(source, target, edit):
    """Copy a GLB file, with `edit` applied to its JSON in place."""
    data = Path(source).read_bytes()
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    document = json.loads(data[20:end])
    edit(document)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + data[end:]
    target.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
    return target
