"""A serial port, opened exclusively, and opened again when it has been unplugged."""

import errno
import os
import re
import termios
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from glob import glob

import serial

from ..errors import UserError
from . import CHUNK, Disconnected, Source

BY_ID = "/dev/serial/by-id"
_NUMBERED = re.compile(r"/tty(USB|ACM)\d+$").search
_APPEAR_S = 2.0  # a port that udev or a simulator is just creating gets this long
_BUSY = "another program has it open; close that serial monitor or gateway"
_CURES = {
    errno.ENOENT: f"no such port; plug the base station in, and run --list-ports or look in {BY_ID}",
    errno.EACCES: "permission denied; run `sudo usermod -aG dialout $USER`, then log in again",
    errno.EBUSY: _BUSY,
    errno.EAGAIN: _BUSY,
    None: "not a serial port; read a log with --file",
    errno.EISDIR: "that is a folder; name a port inside it",
}


def lasting_name(path: str) -> str | None:
    """The name that this device keeps when it is plugged in again."""
    device = os.path.realpath(path)
    return next((each for each in sorted(glob(f"{BY_ID}/*")) if os.path.realpath(each) == device), None)


class SerialSource(Source):
    """With `may_be_absent`, a port that does not exist is waited for."""

    joins_midway = True

    @classmethod
    def from_options(cls, target: str, options: Namespace, report: Callable[[str], None]) -> Source:
        source = cls(target, options.baud, may_be_absent=len(options.sources) > 1 and not options.once)
        if not source.is_up():
            report(f"{target}: {_CURES[errno.ENOENT]}; waiting for it")
        elif source._path != target:
            report(f"{target} may get another number at a reboot; its lasting name is {source._path}")
        return source

    def __init__(self, path: str, baud: int, may_be_absent: bool = False) -> None:
        self.name = self._path = path
        self._baud = baud
        self._port: serial.Serial | None = None
        give_up = time.monotonic() + _APPEAR_S
        while not os.path.exists(path) and time.monotonic() < give_up:
            time.sleep(0.02)
        try:
            self._open()
        except OSError as error:
            if error.errno == errno.ENOENT and may_be_absent:
                return
            cure = (
                _CURES.get(error.errno) or f"{os.strerror(error.errno or 0)}; unplug it and plug it in again"
            )
            raise UserError(f"cannot open {path}: {cure}") from None
        except (ValueError, OverflowError, termios.error):
            raise UserError(f"cannot open {path} at {baud} baud; choose another --baud") from None

    def _open(self) -> None:
        self._port = serial.Serial(self._path, self._baud, timeout=0, exclusive=True)
        # After an unplugging, a numbered name may go to another device, and this one get the next.
        if _NUMBERED(self._path):
            self._path = lasting_name(self._path) or self._path

    def set_baud(self, baud: int) -> None:
        assert self._port
        self._port.baudrate = self._baud = baud
        self._port.reset_input_buffer()

    def fileno(self) -> int | None:
        return self._port.fileno() if self._port else None

    def read(self) -> bytes:
        assert self._port
        try:
            # A port that is ready and has nothing is gone.
            if data := os.read(self._port.fileno(), CHUNK):
                return data
        except BlockingIOError:
            return b""
        except OSError:
            pass
        self.close()
        raise Disconnected(f"; a name in {BY_ID} would outlast its number" * bool(_NUMBERED(self._path)))

    def write(self, reply: bytes) -> None:
        if self._port:
            with suppress(OSError):  # the mote sends again if it gets no answer
                os.write(self._port.fileno(), reply)

    def reconnect(self) -> bool:
        with suppress(OSError, ValueError, termios.error):
            self._open()
        return self._port is not None

    def cure_for_noise(self) -> str:
        others = ", ".join(str(rate) for rate in (9600, 38400, 57600, 115200) if rate != self._baud)
        return f"the baud rate is probably not {self._baud}; try --baud {others}, or --probe"

    def close(self) -> None:
        if self._port:
            with suppress(OSError):
                self._port.close()
        self._port = None
