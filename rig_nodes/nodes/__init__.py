"""One executable node a file. This runs before any of them has imported NumPy or rclpy."""

from rig_nodes.ros.environment import prepare_process

prepare_process()
