"""Replaces a file so that a power cut leaves the old one or the new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(target: Path, draft: Path) -> Iterator[BinaryIO]:
    """`draft` is in the same folder. With a fixed name, failed writes can't pile up."""
    with draft.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    draft.replace(target)
