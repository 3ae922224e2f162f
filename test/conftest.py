import os

import pytest
from support.data import require

from rig_nodes.ros.environment import ONE_THREAD

os.environ.update(ONE_THREAD, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")


@pytest.fixture
def graph(tmp_path):
    """A private ROS graph; every process started in it is stopped after the test."""
    require("rclpy")
    from support.ros import Graph

    with Graph(tmp_path) as private:
        yield private
