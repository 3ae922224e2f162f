"""Each scene's start, and its recovery from SIGKILL of each of its nodes. Arguments choose the scenes."""

import sys
import tempfile
import time

from _live import row  # isort: skip

from support.ros import Graph
from support.viewer import WatchedScene, nodes_of

TARGET = 5.0  # s


def measure(graph, name):
    start, scene = time.monotonic(), WatchedScene(graph, name, diagnostics_rate=4.0)
    counts = scene.viewer.counts
    skins = [topic for topic in counts if topic.endswith("/skin")]
    graph.wait_until(lambda: counts["/tf"] and any(map(counts.get, skins)), timeout=900)
    first = time.monotonic() - start
    with scene:
        whole, cold = time.monotonic() - start, "Compiling" in scene.process.log
        figures = f"{first:.1f}, {whole:.1f} s{', cold' * cold}"
        row(f"{name}: first frame, every node at work", figures, "5 s", None if cold else first < TARGET)
        for node in sorted(nodes_of(scene.process)):
            start = time.monotonic()
            scene.kill(node)
            seconds = time.monotonic() - start
            row(f"  whole again after killing {node}", f"{seconds:.1f} s", "5 s", seconds < TARGET)


if __name__ == "__main__":
    for scene_name in sys.argv[1:] or ("avatar", "plant", "jetpack", "jaco", "mirror"):
        with tempfile.TemporaryDirectory() as folder, Graph(folder) as private:
            measure(private, scene_name)
