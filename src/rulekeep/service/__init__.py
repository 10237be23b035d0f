"""Watching, scheduling, control, installing."""
