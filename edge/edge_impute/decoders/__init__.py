"""Bytes into packets. One file a format; none reads a clock or does I/O."""

from collections.abc import Callable, Sequence
from datetime import tzinfo

from ..records import Packet
from .base import Context, LineFormat
from .intel import IntelLines
from .json_lines import JsonLines
from .lines import Lines
from .pairs import Pairs
from .stamps import Stamps
from .table import Table
from .tinyos import DAMAGED, TinyOS

# Tried in this order on every line.
LINE_FORMATS: dict[str, type[LineFormat]] = {
    "json": JsonLines,
    "kv": Pairs,
    "csv": Table,
    "intel": IntelLines,
}
FORMATS = ("auto", *LINE_FORMATS, "tinyos")


class Decoder:
    """Decodes one source, in chunks cut anywhere. Bad packets are counted in `skipped`, never raised."""

    def __init__(
        self,
        format_name: str = "auto",
        zone: tzinfo | None = None,
        columns: Sequence[str] | None = None,
        date_order: str | None = None,
        report: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._context = Context(Stamps(zone, date_order), columns)
        self.skipped, self.details = self._context.skipped, self._context.details
        formats = [
            kind(self._context) for name, kind in LINE_FORMATS.items() if format_name in ("auto", name)
        ]
        self._lines = Lines(formats, self._context, report) if formats else None
        self._frames = TinyOS(self._context) if format_name in ("auto", "tinyos") else None
        if self._frames and not self._lines:
            self._frames.recognised = True

    def feed(self, data: bytes, arrival_s: float = 0.0) -> list[Packet]:
        self._context.arrival_s = arrival_s
        packets = self._frames.feed(data) if self._frames else []
        return text.feed(data) if (text := self._text()) else packets

    def replies(self) -> bytes:
        """What the protocol wants sent back since this was last called."""
        if not self._frames or not self._frames.replies:
            return b""
        replies, self._frames.replies = self._frames.replies, bytearray()
        return bytes(replies)

    def is_noise(self) -> bool:
        return text.is_noise() if (text := self._text()) else not self.skipped.keys() - {DAMAGED}

    def cut(self) -> None:
        """The source broke off, maybe in mid-packet. What comes next may be another device."""
        if self._lines:
            self._lines.cut()
        if self._frames:
            self._frames.cut()
            self._frames.recognised = not self._lines

    def finish(self) -> list[Packet]:
        """The source has ended; its last line needs no line break."""
        return text.finish() if (text := self._text()) else []

    def _text(self) -> Lines | None:
        """The reader of lines, until the source has shown that it sends frames."""
        return None if self._frames and self._frames.recognised else self._lines
