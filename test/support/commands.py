"""Run the real `rig` command."""

import subprocess
import sys

RIG = [sys.executable, "-m", "rig_nodes.cli.main"]


def rig(*arguments, **options):
    return subprocess.run(
        [*RIG, *map(str, arguments)], capture_output=True, text=True, timeout=280, **options
    )


def assert_refused(result, *words):
    """Bad input ends with status 2, no traceback, and one error line that holds all of `words`."""
    errors = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    assert len(errors) == 1, result.stderr
    for word in words:
        assert str(word) in errors[0]
