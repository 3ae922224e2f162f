"""The `rig` command without the seconds that a new interpreter takes."""

import io
import os
import subprocess
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout

import pytest

from rig_nodes.cli.main import main


def rig(*arguments, cwd=None):
    """Return what `support.commands.rig` would, warnings included. Any other exception is raised."""
    out, errors, status = io.StringIO(), io.StringIO(), 0
    with (
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(out),
        redirect_stderr(errors),
        warnings.catch_warnings(record=True) as warned,
    ):
        patch.setattr(sys, "argv", ["rig", *map(str, arguments)])
        patch.chdir(cwd or os.curdir)
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    errors.writelines(f"{warning.category.__name__}: {warning.message}\n" for warning in warned)
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), errors.getvalue())
