"""Planners that keep root files, rules and skill folders in step. No I/O."""
