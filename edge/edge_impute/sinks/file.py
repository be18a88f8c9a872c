"""Appends rows to a file, a pipe or standard output, unbuffered, so that `tail -f` shows them at once."""

import os
import select
import stat
import sys
from collections.abc import Iterable
from typing import Protocol

from ..errors import UserError
from ..records import Record


class RowFormat(Protocol):
    header: str

    def rows(self, records: Iterable[Record]) -> list[str]: ...


class FileSink:
    def __init__(self, target: str, row_format: RowFormat) -> None:
        self.name = "standard output" if target == "-" else target
        self._format = row_format
        if "://" in target:
            raise UserError("--out takes a file or -; writing to a URL is not supported")
        if target.lower().endswith((".gz", ".xlsx", ".parquet")):
            raise UserError(f"cannot write {target}: the output is plain text; name a .csv or .jsonl file")
        try:
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
            self._fd = os.dup(sys.stdout.fileno()) if target == "-" else os.open(target, flags, 0o666)
            self.status = os.fstat(self._fd)
            appending = stat.S_ISREG(self.status.st_mode) and self.status.st_size
            self._pending = self._seam(f"/dev/fd/{self._fd}") if appending else row_format.header
        except OSError as error:
            raise UserError(f"cannot write {self.name}: {error.strerror}; choose another --out") from None

    def _seam(self, path: str) -> str:
        """What must come between the file's present end and new rows."""
        header = self._format.header
        with open(path, "rb") as existing:
            start = existing.read(64)
            has_header = start.startswith(header.encode())
            if start.startswith(b'{"time":' if header else b"time,node,quantity,"):
                raise UserError(f"{self.name} holds records in the other format; check --out-format")
            existing.seek(-1, os.SEEK_END)
            torn = existing.read(1) != b"\n"  # by a power cut
        return "\n" * torn + header * (not has_header)

    def write(self, records: Iterable[Record]) -> None:
        data = memoryview(
            (self._pending + "".join(self._format.rows(records))).encode(errors="backslashreplace")
        )
        self._pending = ""
        while data:
            try:
                data = data[os.write(self._fd, data) :]
            except BlockingIOError:  # another program made the pipe non-blocking
                select.select([], [self._fd], [])

    def close(self) -> None:
        os.close(self._fd)
