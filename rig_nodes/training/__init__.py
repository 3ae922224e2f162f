"""Panels, procedures and the trainers built from them. Private."""
