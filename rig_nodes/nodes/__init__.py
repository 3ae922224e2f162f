"""The ROS 2 executables, one node a file. Their topics and parameters are public; their code is private."""
