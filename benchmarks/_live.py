"""What the benchmarks of running scenes share. They start scenes with the tests' own helpers."""

import os
import re
import sys
import time
from pathlib import Path

import _timing

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

CLIP = _timing.DATA / "mocap/cmu/01_01.bvh"  # 120 Hz


def row(what, value, target="", holds=None):
    verdict = "" if holds is None else f"target {target} {'holds' if holds else 'MISSED'}"
    print(f"{what:<52} {value:>20}  {verdict}", flush=True)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def stolen_seconds():
    """Return the processor time that this machine's host has kept from it."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, kind="VmHWM"):
    """Return a process's peak memory, or another size from its status."""
    return int(re.search(rf"{kind}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


def watch(graph, seconds):
    end = time.monotonic() + seconds
    graph.wait_until(lambda: time.monotonic() > end)
