"""Where bytes come from. One file a kind of source."""

from typing import Protocol

CHUNK = 1 << 16


class Disconnected(Exception):
    """The source has gone, but may come back."""


class Source(Protocol):
    name: str
    live: bool
    """Whether bytes come as they happen, so that arrival times and silence mean something."""

    def fileno(self) -> int | None:
        """What to wait on before `read`; None while disconnected."""

    def read(self) -> bytes | None:
        """What has arrived, which may be nothing; None at the end."""

    def write(self, reply: bytes) -> None: ...

    def reconnect(self) -> bool: ...

    def cure_for_noise(self) -> str:
        """What to try when the bytes are neither text nor frames."""

    def close(self) -> None: ...
