"""Binding a surface to a skeleton, and deforming it. Private."""
