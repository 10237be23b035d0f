import os
import sys
from pathlib import Path

import pytest


@pytest.fixture
def project():
    return Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def rulekeep_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
