"""A serial port, opened exclusively, and opened again when it has been unplugged."""

import errno
import os
import termios
import time
from contextlib import suppress

import serial

from ..errors import UserError
from . import CHUNK, Disconnected

_APPEAR_S = 2.0  # a port that udev or a simulator is just creating gets this long
_BUSY = "another program has it open; close that serial monitor or gateway"
_CURES = {
    errno.ENOENT: "no such port; plug the base station in and look in /dev/serial/by-id",
    errno.EACCES: "permission denied; run `sudo usermod -aG dialout $USER`, then log in again",
    errno.EBUSY: _BUSY,
    errno.EAGAIN: _BUSY,
    None: "not a serial port; read a log with --file",
    errno.EISDIR: "that is a folder; name a port inside it",
}


class SerialSource:
    live = True

    def __init__(self, path: str, baud: int) -> None:
        self.name, self._baud = path, baud
        self._port: serial.Serial | None = None
        give_up = time.monotonic() + _APPEAR_S
        while not os.path.exists(path) and time.monotonic() < give_up:
            time.sleep(0.02)
        try:
            self._open()
        except OSError as error:
            cure = (
                _CURES.get(error.errno) or f"{os.strerror(error.errno or 0)}; unplug it and plug it in again"
            )
            raise UserError(f"cannot open {path}: {cure}") from None
        except (ValueError, OverflowError, termios.error):
            raise UserError(f"cannot open {path} at {baud} baud; choose another --baud") from None

    def _open(self) -> None:
        self._port = serial.Serial(self.name, self._baud, timeout=0, exclusive=True)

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
        raise Disconnected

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
        return f"the baud rate is probably not {self._baud}; try --baud {others}"

    def close(self) -> None:
        if self._port:
            with suppress(OSError):
                self._port.close()
        self._port = None
