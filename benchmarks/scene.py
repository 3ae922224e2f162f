"""Avatar scenes seen from another process: delay to /tf, the skin's rate, and what the nodes cost.

Arguments are the numbers of operators to try, each with a scene of their own.
"""

import sys
import tempfile
import time

from _live import CLIP, cpu_seconds, megabytes, row, stolen_seconds, watch  # isort: skip

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from support.ros import Graph
from support.viewer import first_stamp, nodes_of
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

SETTLE, SECONDS = 3.0, 20.0
RATE = 120.0  # Hz, of the clip


def measure(graph, count):
    delays, skins, scenes = [], {f"person{i}": [] for i in range(count)}, []
    subscribe = graph.probe.create_subscription
    subscribe(TFMessage, "/tf", lambda data: delays.append(time.time_ns() - first_stamp(data)), 100, raw=True)
    for name, sizes in skins.items():
        note = lambda data, sizes=sizes: sizes.append(len(data))  # noqa: E731
        subscribe(MarkerArray, f"/{name}/skin", note, qos_profile_sensor_data, raw=True)
        scenes.append(graph.start_scene("avatar", input=CLIP, loop=True, id=name, web=not scenes, port=0))
    graph.wait_until(lambda: delays and all(skins.values()), "the first frames", timeout=600)
    watch(graph, SETTLE)
    nodes = {name: pid for scene in scenes for name, pid in nodes_of(scene).items()}
    before = {name: cpu_seconds(pid) for name, pid in nodes.items()}
    for counted in delays, *skins.values():
        counted.clear()
    stolen = stolen_seconds()
    watch(graph, SECONDS)
    stolen = (stolen_seconds() - stolen) / SECONDS

    loads = {name: (cpu_seconds(pid) - before[name]) / SECONDS for name, pid in nodes.items()}
    median, p99 = np.percentile(delays, [50, 99]) / 1e6
    frames, slowest = len(delays) / SECONDS / count, min(map(len, skins.values())) / SECONDS
    print(f"{count} at once, while the host kept {stolen:.2f} cores")
    row("Mean rate of /tf", f"{frames:.1f} Hz", "120 Hz", frames > 0.98 * RATE)
    row("Tracker stamp to /tf: median, p99", f"{median:.2f}, {p99:.2f} ms", "11 ms", p99 < 11)
    row("Rate of the slowest skin", f"{slowest:.1f} Hz", "30 Hz", round(slowest) >= 30)
    row("All nodes", f"{sum(loads.values()):.2f} cores, {sum(map(megabytes, nodes.values())):.0f} MB")
    for name, pid in nodes.items() if count == 1 else ():
        cost = f"{loads[name]:.0%}, {megabytes(pid):.0f} MB"
        row(f"{name}: share of a core, peak memory", cost, "300 MB", megabytes(pid) < 300)


for operators in map(int, sys.argv[1:] or (1, 2, 4, 8)):
    with tempfile.TemporaryDirectory() as folder, Graph(folder) as private:
        measure(private, operators)
