"""Appends rows to a file, a pipe or standard output, unbuffered, so that `tail -f` shows them at once."""

import errno
import os
import select
import stat
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress

from ..errors import UserError
from ..records import Describe
from . import ROW_FORMATS
from .base import Closed, Destination, Undelivered
from .rotation import Rotation


class FileDestination(Destination):
    def __init__(self, options: Namespace, describe: Describe, report: Callable[[str], None]) -> None:
        self._path = path = options.out
        self.name = "standard output" if path == "-" else path
        if path.lower().endswith((".gz", ".xlsx", ".parquet")):
            raise UserError(f"cannot write {path}: the output is plain text; name a .csv or .jsonl file")
        by_ending = (name for name, each in ROW_FORMATS.items() if path.lower().endswith(each.endings))
        self.row_format = ROW_FORMATS[options.out_format or next(by_ending, "csv")](describe)
        self._fd: int | None = None
        self._seam = b""  # what must come between the file's present end and new rows
        self._done = 0  # bytes of the rows in hand
        try:
            self._open()
        except OSError as error:
            if error.errno != errno.ENXIO:  # a named pipe that has no reader yet
                raise UserError(f"cannot write {self.name}: {error.strerror}; choose another --out") from None
        except Undelivered as error:
            raise UserError(f"{self.name} {error}") from None
        self._named_file = path != "-" and bool(self.status and stat.S_ISREG(self.status.st_mode))
        self._rotation = (
            Rotation(path, options.rotate, options.keep) if options.rotate and self._named_file else None
        )

    def deliver(self, rows: bytes) -> None:
        try:
            if (
                self._named_file and not self._is_still_there()
            ):  # logrotate has moved it, or somebody removed it
                self.close()
            while self._seam or self._done < len(rows) or self._fd is None:
                self._write_some(rows)
        except BrokenPipeError:
            raise Closed from None
        except OSError as error:
            raise Undelivered(error.strerror) from None
        self._done = 0

    def tend(self) -> None:
        if self._seam:
            self.deliver(b"")

    def close(self) -> None:
        if self._fd is not None:
            with suppress(OSError):
                os.close(self._fd)
        self._fd = None

    def _write_some(self, rows: bytes) -> None:
        if self._fd is None:
            return self._open(wait=True)
        end = len(rows)
        if self._rotation and not self._seam and rows[self._done - 1] == ord("\n"):
            end = self._rotation.room(os.fstat(self._fd), len(self.row_format.header), rows, self._done)
            if end == self._done:
                self.close()
                return self._rotation.rotate()
        try:
            if self._seam:
                self._seam = self._seam[os.write(self._fd, self._seam) :]
            else:
                self._done += os.write(self._fd, memoryview(rows)[self._done : end])
        except BlockingIOError:
            select.select([], [self._fd], [])

    def _open(self, wait: bool = False) -> None:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK * (not wait)
        fd = os.dup(sys.stdout.fileno()) if self._path == "-" else os.open(self._path, flags, 0o666)
        try:
            self.status = os.fstat(fd)
            appending = stat.S_ISREG(self.status.st_mode) and self.status.st_size
            self._seam = self._seam_after(f"/dev/fd/{fd}") if appending else self.row_format.header.encode()
        except BaseException:
            os.close(fd)
            raise
        self._fd = fd

    def _seam_after(self, path: str) -> bytes:
        header = self.row_format.header.encode()
        with open(path, "rb") as existing:
            start = existing.read(64)
            others = (
                each.start.encode() for each in ROW_FORMATS.values() if each is not type(self.row_format)
            )
            if start.startswith(tuple(others)):
                raise Undelivered("holds records in another format; check --out-format")
            existing.seek(-1, os.SEEK_END)
            torn = existing.read(1) != b"\n"  # by a power cut
        return b"\n" * torn + header * (not start.startswith(header))

    def _is_still_there(self) -> bool:
        try:
            return bool(self.status and os.path.samestat(os.stat(self._path), self.status))
        except FileNotFoundError:
            return False
