"""Time and peak memory of `rig analyze` on long recordings: `analysis.py [MINUTES ...]`, 1 and 4 by default.

The recording is a BVH of jumps at 120 Hz, played forward and backward in turn.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from _timing import DATA

RATE, MOST_SECONDS_AN_HOUR, MOST_GIGABYTES = 120, 120, 2


def write_recording(path, minutes):
    hierarchy, _, motion = (DATA / "mocap/cmu/01_01.bvh").read_text().partition("MOTION")
    lines = [line + "\n" for line in motion.splitlines() if re.match(r"\s*-?\d", line)][1:]
    frames = round(minutes * 60 * RATE)
    with path.open("w") as file:
        file.write(f"{hierarchy}MOTION\nFrames: {frames}\nFrame Time: {1 / RATE:.9f}\n")
        file.writelines(islice(cycle(lines + lines[-2:0:-1]), frames))


def measure(minutes):
    """Return the command's wall time, its processor time and its peak memory in GB."""
    with tempfile.TemporaryDirectory() as folder:
        write_recording(recording := Path(folder) / "long.bvh", minutes)
        command = [sys.executable, "-m", "rig_nodes.cli.main", "analyze", recording, "-o", folder]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"rig analyze failed on {minutes} minutes")
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    measure(0.1)  # compiles whatever is not cached
    print(f"target for an hour: {MOST_SECONDS_AN_HOUR} s and {MOST_GIGABYTES} GB")
    for minutes in map(float, sys.argv[1:] or (1, 4)):
        wall, cpu, memory = measure(minutes)
        print(
            f"rig analyze, {minutes:g} min: {wall:.1f} s ({cpu:.1f} s of CPU), {memory:.2f} GB",
            flush=True,
        )
