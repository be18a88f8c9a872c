"""Binary packets printed as hex, one to a line: the output of TinyOS's Listen, or a dump of whole frames."""

import re

from ..records import Packet
from .base import Context, LineFormat
from .formats import frame_formats
from .tinyos import FLAG, TinyOS, is_message

_LINE = re.compile(r"(?:00|7E)(?: [0-9A-F]{2}){5,600}", re.I).fullmatch


class HexLines(LineFormat):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._tinyos = TinyOS(context)
        self._frames = frame_formats(context)

    def parse(self, line: str) -> list[Packet] | None:
        if not _LINE(line):
            return None
        data = bytes.fromhex(line)
        if data.startswith(FLAG):
            packets = []
            for each in self._frames:
                packets += each.feed(data)
                each.replies = b""  # a dump has nobody to answer
            return packets
        return self._tinyos.message(data) if is_message(data) else None
