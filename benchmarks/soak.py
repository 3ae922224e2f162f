"""A scene for a long time, recorded, with a viewer and a page client.

Arguments are the minutes to run, and the scene; by default the busiest, jaco. Each tenth gives one line.
"""

import sys
import tempfile
import time
from collections import Counter
from functools import partial

from _live import cpu_seconds, megabytes, row, stolen_seconds  # isort: skip

import numpy as np
from std_msgs.msg import String
from std_srvs.srv import Trigger
from support.browser import page_address
from support.page_client import PageClient
from support.ros import Graph
from support.viewer import WatchedScene, nodes_of

from rig_nodes.ros.qos import LATCHED, profile

MINUTES = float(sys.argv[1]) if sys.argv[1:] else 2.0
SCENE = sys.argv[2] if sys.argv[2:] else "jaco"
SETTLED = 2  # lines, after which every kind of work has been done once
# What would leave a scene idle, on which topic, and the services that set it going again.
ENDINGS = {
    "stopped": ("/jaco/state", "/jaco/reset"),
    "disabled": ("/jaco/state", "/jaco/enable"),
    '"passed"': ("/operator/exercise", "/operator/reset"),
    '"failed"': ("/operator/exercise", "/operator/reset"),
}


def soak(graph, scene, page):
    nodes, counts, endings = nodes_of(scene.process), scene.viewer.counts, Counter()
    topics = ["/tf", *(topic for topic in counts if topic.endswith("/skin"))]
    for word, (topic, service) in ENDINGS.items():
        client = graph.probe.create_client(Trigger, service)

        def revive(message, word=word, client=client):
            if word in message.data:
                endings[word] += 1
                client.call_async(Trigger.Request())

        graph.probe.create_subscription(String, topic, revive, profile(LATCHED, publishing=False))

    def totals():
        seconds = sum(map(cpu_seconds, nodes.values()))
        return np.array([*map(counts.get, topics), page.batches, seconds, stolen_seconds()])

    print("minute", *(f"{name} (Hz)" for name in (*topics, "page")), "cores", "stolen", "MB", sep=" | ")
    rates, memory, span, read_page = [], [], 6 * MINUTES, partial(page.receive, patience=0.001)
    for line in range(1, 11):
        before, end = totals(), time.monotonic() + span
        graph.wait_until(lambda end=end: time.monotonic() > end, timeout=2 * span, repeat=read_page)
        rates.append((totals() - before) / span)
        memory.append([megabytes(pid, "RSS") for pid in nodes.values()])
        figures = [line * MINUTES / 10, *rates[-1], sum(memory[-1])]
        print(*(f"{figure:.2f}" for figure in figures), sep=" | ", flush=True)

    assert nodes_of(scene.process) == nodes, scene.process.log
    growth, rates = np.subtract(memory[-1], memory[SETTLED - 1]), np.array(rates)[:, : len(topics)]
    for name, grown, size in zip(nodes, growth, memory[-1], strict=True):
        row(f"{name}: memory, growth", f"{size:.0f}, {grown:+.1f} MB", "2 %", grown < 0.02 * size)
    dip = (1 - rates.min(0) / np.median(rates, 0)).max()
    row("Largest dip of a rate below its median", f"{dip:.1%}", "5 %", dip < 0.05)
    row(
        "Set going again after", ", ".join(f"{word} {count}×" for word, count in endings.items()) or "nothing"
    )


with (
    tempfile.TemporaryDirectory() as folder,
    Graph(folder) as private,
    WatchedScene(private, SCENE, diagnostics_rate=1.0) as watched,
):
    browser = PageClient(page_address(private, watched.process))
    browser.connect()
    soak(private, watched, browser)
    browser.close()
