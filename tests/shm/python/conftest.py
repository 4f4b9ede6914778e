"""Here `yoke` is the package, so the harness goes by its own name."""

import os
import sys

import pytest

from harness import BUILD

PACKAGES = str(BUILD / "python")
sys.path.insert(0, PACKAGES)


@pytest.fixture
def harness(yoke, monkeypatch):
    """Its programs can import the package, as can the test's own children."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([PACKAGES, os.path.dirname(__file__)]))
    yoke.environment["PYTHONPATH"] = os.environ["PYTHONPATH"]
    return yoke
