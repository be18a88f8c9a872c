"""Files that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_impute.errors import UserError


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """A path to write to, with the same ending. `-`, a pipe or a device is written directly."""
    target = Path("/dev/stdout" if str(path) == "-" else path)
    direct = str(path) == "-" or (target.exists() and not target.is_file())
    target = target if direct else target.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name[-200:]}")
    try:
        if direct:
            yield target
            return
        temporary.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            with temporary.open("rb") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror or error}") from None


def refuse_to_overwrite(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Links and other spellings of a path count too."""

    def identity(path: Path) -> object:
        return path.stat()[1:3] if path.exists() else path.resolve()

    taken = dict.fromkeys(map(identity, inputs), "an input, which is never overwritten")
    for target in targets:
        if use := taken.get(identity(target)):
            raise UserError(f"{target} is {use}; choose another name")
        taken[identity(target)] = "named for two outputs"
