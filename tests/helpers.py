"""What many tests share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def require(present, what):
    """Skips a test that lacks something, except in CI, where nothing may skip."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(name):
    path = SHARED / "data" / name
    require(path.exists(), f"the shared data file {name}")
    return path
