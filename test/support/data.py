"""Public data, oracles and programs that tests need: skipped where absent, but required in CI."""

import importlib
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("RIG_NODES_DATA") or ROOT.parent / "shared" / "data")


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def shared_file(relative):
    """Return the path of a file or folder of the public test data."""
    path = DATA / relative
    if not path.exists():
        missing(f"{path} is absent; set RIG_NODES_DATA to the folder of public test data")
    return path


def require(name):
    """Return the module of this name, or else the path of the program."""
    if name.replace(".", "_").isidentifier() and importlib.util.find_spec(name.partition(".")[0]):
        return importlib.import_module(name)
    return shutil.which(name) or missing(f"{name} is not installed")
