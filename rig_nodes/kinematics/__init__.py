"""Poses, Jacobians and inverse kinematics. Private."""
