"""The ROS edge: QoS, message packing, diagnostics and the environment. Private."""
