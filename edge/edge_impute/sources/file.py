"""A log file, gzipped or not, a named pipe, or standard input."""

import gzip
import io
import os
import stat
import sys
import zlib

from ..errors import UserError
from . import CHUNK


class FileSource:
    def __init__(self, path: str) -> None:
        self.name = "standard input" if path == "-" else path
        try:
            self._file = io.FileIO(os.dup(sys.stdin.fileno()) if path == "-" else path)
        except OSError as error:
            raise UserError(f"cannot read {self.name}: {error.strerror}; check the path") from None
        self.status = os.fstat(self._file.fileno())
        self.live = not stat.S_ISREG(self.status.st_mode)
        gzipped = path.lower().endswith(".gz")
        self._read = gzip.GzipFile(fileobj=self._file).read1 if gzipped else self._file.read

    def fileno(self) -> int:
        return self._file.fileno()

    def read(self) -> bytes | None:
        try:
            data = self._read(CHUNK)
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"cannot read the rest of {self.name}: {error}") from None
        return b"" if data is None else data or None

    def write(self, reply: bytes) -> None:
        """A log has nobody to answer."""

    def reconnect(self) -> bool:
        return False

    def cure_for_noise(self) -> str:
        return "save it as UTF-8 text, or end its name with .gz if it is gzipped"

    def close(self) -> None:
        self._file.close()
