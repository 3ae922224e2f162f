"""Where the page gets three.js: from the package, from a checkout's node_modules, or else from a CDN.

three.json pins the version and each file's hash. After changing the version in package.json, renew it by
running `npm install` and then this file. setup.py runs it too, so it imports only the standard library.
"""

import base64
import hashlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

_HERE = Path(__file__).resolve().parent
_PINS = _HERE / "three.json"
_CHECKOUT_COPY = _HERE.parents[1] / "node_modules" / "three"
CDN = "https://cdn.jsdelivr.net"


def integrity(data: bytes) -> str:
    """Return a hash as browsers check it."""
    return "sha384-" + base64.b64encode(hashlib.sha384(data).digest()).decode()


def pins() -> dict[str, Any]:
    """Return the pinned `version`, and under `files` the hash of each file that the page may load."""
    return json.loads(_PINS.read_text())


def is_pinned_copy(folder: Path) -> bool:
    try:
        return all(integrity((folder / name).read_bytes()) == pin for name, pin in pins()["files"].items())
    except OSError:
        return False


def local_copy() -> Path | None:
    return next(filter(is_pinned_copy, (_HERE / "three", _CHECKOUT_COPY)), None)


def import_map(local: bool) -> str:
    """Return the page's import map, which has the browser check every file of three.js against its hash."""
    pinned = pins()
    base = "./three/" if local else f"{CDN}/npm/three@{pinned['version']}/"
    return json.dumps(
        {
            "imports": {"three": f"{base}build/three.module.js", "three/addons/": f"{base}examples/jsm/"},
            "integrity": {base + name: pin for name, pin in pinned["files"].items()},
        }
    )


def carry(project: Path, target: Path) -> None:
    """Copy three.js to `target` in a build, fetching it with npm if need be. Without npm, do nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        source = project / "node_modules" / "three"
        try:
            if not is_pinned_copy(source):
                for name in ("package.json", "package-lock.json"):
                    shutil.copy(project / name, scratch)
                command = ["npm", "ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--fetch-retries=0"]
                subprocess.run(command, cwd=scratch, check=True, capture_output=True, timeout=120)
                source = Path(scratch) / "node_modules" / "three"
            for name in ("LICENSE", *pins()["files"]):
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, target / name)
        except (OSError, subprocess.SubprocessError) as error:
            print(f"three.js is not part of this build, so the page will load it from a CDN: {error}")


def _renew_pins() -> None:
    version = json.loads((_CHECKOUT_COPY / "package.json").read_text())["version"]
    files = {name: integrity((_CHECKOUT_COPY / name).read_bytes()) for name in pins()["files"]}
    _PINS.write_text(json.dumps({"version": version, "files": files}, indent=2) + "\n")


if __name__ == "__main__":
    _renew_pins()
