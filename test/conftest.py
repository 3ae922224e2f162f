import os

import pytest
from support.data import require

from rig_nodes.ros.environment import ONE_THREAD

os.environ.update(ONE_THREAD, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")

# Each of these runs whole scenes, which fill the processor. One worker takes them all, and first.
SCENES = {"test_faults.py", "test_two_hosts.py", "test_live.py", "test_live_drill.py", "test_ros2_launch.py"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.pluginmanager.hasplugin("xdist"):
        items.sort(key=lambda item: item.path.name not in SCENES)
        for item in items:
            group = "scenes" if item.path.name in SCENES else f"{item.path.parent.name}.{item.path.stem}"
            item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def graph(tmp_path):
    """A private ROS graph; every process started in it is stopped after the test."""
    require("rclpy")
    from support.ros import Graph

    with Graph(tmp_path) as private:
        yield private
