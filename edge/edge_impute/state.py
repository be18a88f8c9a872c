"""The `--state` folder: one NumPy archive for each method, replaced atomically and rarely."""

import fcntl
import os
import zipfile
import zlib
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np

from . import snapshot
from .drafts import replacing
from .errors import UserError
from .gateway import Gateway


class StateFolder:
    def __init__(self, path: str, method: str, report: Callable[[str], None]) -> None:
        self._file, self._report = Path(path, f"{method}.npz"), report
        try:
            os.makedirs(path, exist_ok=True)
            self._folder = os.open(path, os.O_RDONLY)
        except OSError as error:
            raise UserError(
                f"cannot keep state in {path}: {error.strerror}; choose another --state"
            ) from None
        try:
            fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise UserError(f"another gateway keeps its state in {path}; choose another --state") from None

    def load(self, new_gateway: Callable[[], Gateway]) -> Gateway:
        """A gateway that knows what the last one did. A damaged file is set aside."""
        gateway = new_gateway()
        try:
            with self._file.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                if int(arrays["version"]) > snapshot.VERSION:
                    raise UserError(
                        f"{self._file} is from a later release; upgrade, or choose another --state"
                    )
                snapshot.restore(gateway, arrays)
        except FileNotFoundError:
            pass
        except PermissionError:
            raise UserError(f"cannot read {self._file}: permission denied") from None
        except (
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            OSError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ):
            aside = next(each for n in count(1) if not (each := Path(f"{self._file}.damaged{n}")).exists())
            try:
                self._file.rename(aside)
            except OSError as error:
                raise UserError(
                    f"{self._file} is damaged, and can't be set aside: {error.strerror}"
                ) from None
            self._report(f"{self._file} is damaged; it is now {aside.name}, and learning starts again")
            return new_gateway()
        return gateway

    def save(self, gateway: Gateway) -> bool:
        """A failure is reported, and leaves the earlier state as it was."""
        draft = self._file.with_suffix(".new")
        try:
            with replacing(self._file, draft) as file, zipfile.ZipFile(file, "w") as archive:
                for name, array in snapshot.take(gateway):
                    with archive.open(f"{name}.npy", "w") as member:
                        np.save(member, array, allow_pickle=False)
            os.fsync(self._folder)
        except OSError as error:
            self._report(f"cannot save {self._file}: {error.strerror}")
            return False
        return True

    def close(self) -> None:
        os.close(self._folder)
