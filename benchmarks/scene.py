"""The whole avatar scene, seen from another process: delay to /tf, the skin's rate, and each node's cost.

Further `name:=value` arguments go to the scene.
"""

import os
import re
import struct
import sys
import tempfile
import time
from pathlib import Path

import _timing
import numpy as np
from sensor_msgs.msg import MultiDOFJointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from support.ros import Graph

from rig_nodes.ros.scene_arguments import split_assignments

SETTLE, SECONDS = 3.0, 20.0
CLIP = _timing.DATA / "mocap/cmu/01_01.bvh"  # 120 Hz


def row(what, value, target="", holds=None):
    verdict = "" if holds is None else f"target {target} {'holds' if holds else 'MISSED'}"
    print(f"{what:<52} {value:>20}  {verdict}")


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


def watch(graph, seconds):
    end = time.monotonic() + seconds
    graph.wait_until(lambda: time.monotonic() > end)


def measure(graph):
    delays, skins, trackers = [], [], []

    def on_tf(data):
        seconds, nanoseconds = struct.unpack_from("<iI", data, 8)  # the first transform's stamp
        delays.append((time.time_ns() - seconds * 10**9 - nanoseconds) / 1e6)

    subscribe = graph.probe.create_subscription
    subscribe(TFMessage, "/tf", on_tf, 100, raw=True)
    subscribe(MarkerArray, "/operator/skin", lambda data: skins.append(len(data)), 5, raw=True)
    subscribe(MultiDOFJointState, "/operator/trackers", lambda data: trackers.append(1), 100, raw=True)
    arguments = {"input": CLIP if CLIP.exists() else "scripted", "loop": True, "web": True, "port": 0}
    started = time.monotonic()
    scene = graph.start_scene("avatar", **arguments | split_assignments(sys.argv[1:]))
    graph.wait_until(lambda: delays and skins, "the first frame", timeout=600)
    startup = time.monotonic() - started
    watch(graph, SETTLE)
    nodes = {pid: re.search(r"__node:=(\w+)", command)[1] for pid, command in scene.children().items()}
    before = {pid: cpu_seconds(pid) for pid in nodes}
    for counted in delays, skins, trackers:
        counted.clear()
    watch(graph, SECONDS)

    median, p99 = np.percentile(delays, [50, 99])
    cold = "Compiling" in scene.log
    row("Start to the first frame", f"{startup:.1f} s{', cold' * cold}", "5 s", None if cold else startup < 5)
    row("Rate of trackers, and of /tf", f"{len(trackers) / SECONDS:.1f}, {len(delays) / SECONDS:.1f} Hz")
    row("Tracker stamp to /tf: median, p99", f"{median:.2f}, {p99:.2f} ms", "11 ms", p99 < 11)
    rate = len(skins) / SECONDS
    row(f"Rate of skin, {skins[-1] / 1e6:.2f} MB each", f"{rate:.1f} Hz", "30 Hz", round(rate) >= 30)
    for pid, name in nodes.items():
        load, memory = (cpu_seconds(pid) - before[pid]) / SECONDS, peak_megabytes(pid)
        row(f"{name}: share of a core, peak memory", f"{load:.0%}, {memory:.0f} MB", "300 MB", memory < 300)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Graph(folder) as private:
        measure(private)
