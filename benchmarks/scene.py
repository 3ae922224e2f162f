"""Avatar scenes seen from another process: delay to /tf, the skin's rate, and what the nodes cost.

Arguments are the numbers of operators to try, each with a scene of their own.
"""

import sys
import tempfile
import time

from _live import CLIP, cpu_seconds, megabytes, row, stolen_seconds  # isort: skip

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from support.ros import Graph
from support.viewer import first_stamp, nodes_of
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from rig_nodes.ros.loop import waiting

SETTLE, SECONDS = 3.0, 20.0
RATE = 120.0  # Hz, of the clip


def measure(graph, count):
    def listen(kind, topic, depth, reliability):
        profile = QoSProfile(depth=depth, reliability=reliability)
        return graph.probe.create_subscription(kind, topic, print, profile, raw=True)

    def watch(seconds):
        """Go by DDS's own times of arrival. On a full machine, an executor here would fall behind."""
        delays, counts, start = [], np.zeros(count), time.time_ns()
        end, last = start + seconds * 1e9, False
        while not last:
            time.sleep(0.05)
            last = time.time_ns() > end
            delays += [at - first_stamp(data) for at, data in waiting(frames) if start <= at < end]
            counts += [sum(start <= at < end for at, _ in waiting(skin)) for skin in skins]
        return delays, counts

    names = [f"person{i}" for i in range(count)]
    frames = listen(TFMessage, "/tf", 5000, ReliabilityPolicy.RELIABLE)
    skins = [listen(MarkerArray, f"/{name}/skin", 30, ReliabilityPolicy.BEST_EFFORT) for name in names]
    scenes = [
        graph.start_scene("avatar", input=CLIP, loop=True, id=name, web=name == names[0], port=0)
        for name in names
    ]
    give_up = time.monotonic() + 600
    while not watch(1.0)[1].all():
        assert time.monotonic() < give_up, scenes[0].log
    watch(SETTLE)
    nodes = {name: pid for scene in scenes for name, pid in nodes_of(scene).items()}
    began, stolen = time.monotonic(), stolen_seconds()
    before = {name: cpu_seconds(pid) for name, pid in nodes.items()}
    delays, counts = watch(SECONDS)
    used = {name: cpu_seconds(pid) - before[name] for name, pid in nodes.items()}
    elapsed = time.monotonic() - began  # on a full machine, well over SECONDS
    stolen = (stolen_seconds() - stolen) / elapsed

    loads = {name: seconds / elapsed for name, seconds in used.items()}
    median, p99 = np.percentile(delays, [50, 99]) / 1e6
    rate, slowest = len(delays) / SECONDS / count, counts.min() / SECONDS
    print(f"{count} at once, while the host kept {stolen:.2f} cores")
    row("Mean rate of /tf", f"{rate:.1f} Hz", "120 Hz", rate > 0.98 * RATE)
    row("Tracker stamp to /tf: median, p99", f"{median:.2f}, {p99:.2f} ms", "11 ms", p99 < 11)
    row("Rate of the slowest skin", f"{slowest:.1f} Hz", "30 Hz", round(slowest) >= 30)
    row("All nodes", f"{sum(loads.values()):.2f} cores, {sum(map(megabytes, nodes.values())):.0f} MB")
    for name, pid in nodes.items() if count == 1 else ():
        cost = f"{loads[name]:.0%}, {megabytes(pid):.0f} MB"
        row(f"{name}: share of a core, peak memory", cost, "300 MB", megabytes(pid) < 300)


for operators in map(int, sys.argv[1:] or (1, 2, 3, 4, 8)):
    with tempfile.TemporaryDirectory() as folder, Graph(folder) as private:
        measure(private, operators)
