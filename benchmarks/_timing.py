"""Timing beside a peer: one thread each, interleaved, and the minimum of the repeats.

Import this before NumPy, so that its BLAS starts with one thread.
"""

import os
import time
from pathlib import Path

for _library in "OMP", "OPENBLAS", "MKL", "NUMBA":
    os.environ[f"{_library}_NUM_THREADS"] = "1"

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def best_times(*functions, seconds=2.0):
    """Return each function's least time per call. They take turns, so that all meet the same noise."""
    calls = []
    for function in functions:
        function()
        start = time.perf_counter()
        function()
        calls.append(max(1, int(1e-3 / max(time.perf_counter() - start, 1e-7))))
    best = [float("inf")] * len(functions)
    deadline, rounds = time.perf_counter() + seconds, 0
    while rounds < 5 or time.perf_counter() < deadline:
        rounds += 1
        for i, function in enumerate(functions):
            start = time.perf_counter()
            for _ in range(calls[i]):
                function()
            best[i] = min(best[i], (time.perf_counter() - start) / calls[i])
    return best


def duration(seconds):
    for unit, size in ("s", 1.0), ("ms", 1e-3):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def report(work, ours, peer_name, peer, target):
    """Print one row: both times in seconds, and whether we are `target` times as fast as the peer."""
    verdict = "holds" if peer / ours >= target else "MISSED"
    print(
        f"{work:<52} {duration(ours):>9}  {peer_name:<16} {duration(peer):>9}  "
        f"{peer / ours:6.2f}×  target {target:.3g}× {verdict}",
        flush=True,
    )


def compare(work, ours, peer_name, peer, target, seconds=2.0):
    """Time two functions and print their row."""
    our_time, peer_time = best_times(ours, peer, seconds=seconds)
    report(work, our_time, peer_name, peer_time, target)
