"""What row formats and destinations have in common."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from ..records import Describe, Record


class RowFormat:
    """One line for each record."""

    header = ""
    start = ""
    """How a file in this format begins."""
    end = ""
    """A pattern for how a row ends, which tells a whole one from one cut short."""
    endings: tuple[str, ...] = ()
    """Of the names of files that get this format."""

    def __init__(self, describe: Describe = lambda node, quantity: None) -> None:
        self._describe = describe

    def rows(self, records: Iterable[Record]) -> list[str]:
        raise NotImplementedError


class Undelivered(Exception):
    """The destination may take the same rows later. The message has the cause and the cure."""


class Closed(Exception):
    """The destination wants no more, as `| head` does."""


class Destination:
    """Made from an output's options, a `Describe` and a function to report with.

    All but `notice` are called in the output's own thread, so they may take their time.
    """

    name: str
    """Holds no secret."""
    row_format: RowFormat
    remote = False
    """Whether what could not be delivered is kept for the next run."""
    status: os.stat_result | None = None
    rejected = 0
    """Records that it will never take."""
    tend_every_s: float | None = None

    def notice(self, records: Sequence[Record]) -> None:
        """Sees each record as it is made, however far delivery is behind."""

    def deliver(self, rows: bytes) -> None:
        """After `Undelivered`, it is called again with the same rows."""
        raise NotImplementedError

    def tend(self) -> None:
        """Called at the start, after each delivery, and every `tend_every_s`."""

    def close(self) -> None:
        raise NotImplementedError


def one_line(text: str) -> str:
    return text if text.isprintable() else re.sub(r"[\0-\x1f]", " ", text)


def escaper(forbidden: str, mark: str = "%") -> Callable[[str], str]:
    """Writes what a pattern finds as the mark and hex bytes, as in a URL. Different texts stay different."""

    def spelled(found: re.Match[str]) -> str:
        return "".join(f"{mark}{byte:02X}" for byte in found[0].encode(errors="surrogatepass"))

    return lru_cache(1 << 15)(partial(re.sub, f"{forbidden}|{mark}(?=[0-9A-Fa-f]{{2}})", spelled))
