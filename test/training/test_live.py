"""The plant scene as real processes, seen through its topics, its services and its page."""

import json
import time

import numpy as np
import pytest
import yaml
from support.data import require

require("rclpy")

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from support.browser import Tab, chromium, page_address
from support.commands import rig
from support.training import plant_console

from rig_nodes.formats.messages import stamp_of
from rig_nodes.formats.scenes import find_scene
from rig_nodes.ros import qos
from rig_nodes.ros.stamps import SECOND, to_stamp

BY_MOUSE = """
format: procedure
version: 1
deadline: 3600
steps:
  - {text: Click, do: {heaters: on}}
  - {text: Drag, do: {spray: {above: 0.3}}}
"""


class Scene:
    def __init__(self, graph, file="plant", **arguments):
        self.graph, self.process = graph, graph.start_scene(file, **arguments)
        self._exercises = graph.listen(String, "/operator/exercise", qos.LATCHED)
        self._readings = graph.listen(JointState, "/operator/readings")

    @property
    def exercise(self):
        assert "Traceback" not in self.process.log, self.process.log
        return json.loads(self._exercises[-1].data) if self._exercises else {"outcome": None}

    def reading(self, name):
        last = self._readings[-1] if self._readings else None
        return last.position[last.name.index(name)] if last else np.nan

    def play(self, operators):
        """Drive /clock by frames, never ahead of the scene, so that a busy machine misses no deadline."""
        graph, now = self.graph, SECOND
        clock = graph.publisher(Clock, "/clock", qos.STREAM)
        poses = [graph.listen(JointState, f"/{name}/joint_states") for name in operators]
        while now < 300 * SECOND:
            now, patience = now + SECOND // 60 + 1, time.monotonic() + 0.5
            clock.publish(Clock(clock=to_stamp(now)))
            graph.wait_until(
                lambda now=now, patience=patience: (
                    all(each and stamp_of(each[-1]) >= now for each in poses) or time.monotonic() > patience
                )
            )
            for each in poses:
                del each[:-1]
            if now % SECOND < SECOND // 60 and self.exercise["outcome"] in ("passed", "failed"):
                break
        return self.exercise


def on_the_tests_clock(path):
    """Save the plant scene with `use_sim_time`, and without the nodes that only show what happens."""
    sections = yaml.safe_load(find_scene("plant").read_text())
    for name in [name for name in sections if name.startswith("/")]:
        sections[name]["ros__parameters"]["use_sim_time"] = True
        if name.endswith(("kinematics", "skin", "loads")):
            del sections[name]
            sections["scene"]["ros__parameters"]["conditions"].pop(name, None)
    path.write_text(yaml.safe_dump(sections))
    return path


@pytest.mark.timeout(1200)
@pytest.mark.parametrize(("procedure", "colleague"), [("pump_trip", "none"), ("pump_changeover", "scripted")])
def test_the_trainee_passes_over_live_topics(graph, tmp_path, procedure, colleague):
    file = on_the_tests_clock(tmp_path / "scene.yaml")
    scene = Scene(graph, file, procedure=procedure, colleague=colleague, record=tmp_path / "bag")
    operators = ["operator"] if colleague == "none" else ["operator", "colleague"]
    live = scene.play(operators)
    assert (live["outcome"], live["score"]) == ("passed", 100), scene.process.log
    assert scene.process.interrupt() == 0

    assert rig("debrief", tmp_path / "bag", "-o", tmp_path / "report").returncode == 0
    assert json.loads((tmp_path / "report/result.json").read_text()) == live
    assert (tmp_path / "report/report.html").read_text().count("Lower back") == len(operators)


@pytest.mark.timeout(600)
def test_from_the_page_a_user_works_controls_injects_a_fault_and_resets(graph, tmp_path):
    (tmp_path / "mouse.yaml").write_text(BY_MOUSE)
    scene = Scene(graph, input="web", port=0, procedure=tmp_path / "mouse.yaml")
    console = plant_console()
    graph.wait_until(lambda: scene.exercise.get("reason") == "the operator", "the instructor", timeout=300)

    def handle(name, goal=None):
        control, channel = console.control(name), console.channels[name]
        panel, q = console.panel_of(control)
        q = q.copy()
        q[channel.at] = q[channel.at] if goal is None else channel.position(goal)
        return (panel.link_poses(q)[control.link] @ control.handle.link_from_shape)[:3, 3]

    def pixel(point):
        x, y, _ = tab.js("new THREE.Vector3(...value).project(app.stage.camera).toArray()", point.tolist())
        return (1 + x) * 240, (1 - y) * 180

    def look_at(point):
        tab.js("app.stage.aim(...value)", [(point + np.array([-0.3, 0.17, 0.3])).tolist(), point.tolist()])
        tab.pixels()

    with chromium(smooth=False) as browser:
        tab = Tab(browser, graph, page_address(graph, scene.process))
        tab.js("document.querySelectorAll('aside').forEach((cards) => (cards.style.display = 'none'))")
        tab.wait_for("app.scenery.clickable().length > 10")
        look_at(handle("heaters"))
        tab.page.mouse.click(*pixel(handle("heaters")))
        graph.wait_until(lambda: scene.exercise["steps"][0]["state"] == "done", "the hand to flip the toggle")

        look_at(handle("spray", 0.4))
        tab.page.mouse.move(*pixel(handle("spray")))
        tab.page.mouse.down()
        tab.page.mouse.move(*pixel(handle("spray", 0.7)), steps=2)
        tab.page.mouse.up()
        graph.wait_until(lambda: scene.exercise["outcome"] == "passed", "the hand to move the lever")
        first = scene.exercise["attempt"]

        tab.press("Trip pump A")
        graph.wait_until(lambda: scene.reading("alarm_low_flow") == 1, "the flow to fall")
        tab.press("Reset")
        graph.wait_until(lambda: scene.exercise["outcome"] == "running", "the next attempt")
    assert scene.exercise["attempt"] != first
    assert [step["state"] for step in scene.exercise["steps"]] == ["due", "pending"]
    graph.wait_until(lambda: scene.reading("attempt") == scene.exercise["attempt"], "its readings")
    assert (scene.reading("flow"), scene.reading("pressure")) == pytest.approx((100, 15.5))

    assert graph.call(Trigger, "/operator/start/pump_trip").success
    assert graph.call(Trigger, "/operator/fault/coolant_leak").success
    graph.wait_until(
        lambda: scene.reading("pump_a_tripped") and scene.reading("radiation") > 1, "both faults"
    )
