"""Snapshot, Plan and settings as plain values, and what can be derived from them."""
