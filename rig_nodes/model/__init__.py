"""Validated plain data, and the small tools that every layer shares. Private."""
