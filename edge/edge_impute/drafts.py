"""Replaces a file so that a power cut leaves the old one or the new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(target: Path, draft: Path) -> Iterator[BinaryIO]:
    """`draft` is in the same folder. With a fixed name, those that a kill leaves can't pile up."""
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError:
        with suppress(OSError):  # it would take the last room from the readings
            draft.unlink()
        raise
