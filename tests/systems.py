"""Marks for tests that cannot apply on every system."""

import os

import pytest


def _not_on_windows(reason):
    return pytest.mark.skipif(os.name == "nt", reason=reason)


needs_free_folders = _not_on_windows("Windows neither deletes nor moves a folder that a process works in")
needs_modes = _not_on_windows("Windows has no permission or run bits")
needs_pipes = _not_on_windows("Windows has no named pipes among its files")
needs_shell = _not_on_windows("it runs a POSIX shell or a shell script")
needs_signals = _not_on_windows("Windows cannot send one process a signal")
windows_only = pytest.mark.skipif(os.name != "nt", reason="only Windows behaves so")
