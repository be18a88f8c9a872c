import os
import subprocess

import pytest

from helpers import BIN


@pytest.fixture
def start():
    """Starts one of the commands, and makes sure that it is gone afterwards."""
    started = []

    def start(name, *args, **options):
        options = {"stderr": subprocess.PIPE, "env": os.environ | {"TZ": "UTC"}} | options
        started.append(subprocess.Popen([BIN / name, *map(str, args)], **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
