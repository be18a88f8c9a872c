"""Contiki's collect-view sink: 30 numbers on a line, the first being 30. A log may put Unix ms in front.

Counting from 0: 4 is the node, 5 the sequence number, 6 the hops, 20 the battery, 22 and 23 light, 24 and 25
an SHT11. The sink's own clock (1 and 2) is seldom set, and is not used. The sequence number goes from 255 to
128, and counts periods: each packet leaves at a random moment within its own.
"""

import re

from ..records import Packet
from .base import LineFormat

FAILED_READ = "65535"
_LINE = re.compile(r"(?:(\d{13}) |\d+ |[\d:.]+\sID:\d+\s)??(30(?: \d{1,5}){29})", re.A).fullmatch
_UNITS = {"voltage": "V", "light1": "lx", "light2": "lx"}


class CollectView(LineFormat):
    def parse(self, line: str) -> list[Packet] | None:
        if not (match := _LINE(line)):
            return None
        fields = match[2].split()
        node, sequence = int(fields[4]), int(fields[5])
        warmth, wetness = fields[24:26]
        readings: dict[str, float | str] = {
            "temperature": warmth if warmth == FAILED_READ else (int(warmth) - 3960) / 100,
            "humidity": wetness if wetness == FAILED_READ else min((405 * int(wetness) - 40_000) / 1e4, 100),
            "voltage": round(int(fields[20]) * 5 / 4096, 3),
            "light1": round(int(fields[22]) * 10 / 7, 1),
            "light2": int(fields[23]) * 46 / 10,
            "hops": int(fields[6]),
        }
        time = self._context.stamps.seconds(int(match[1]), node) if match[1] else None
        name = f"{node & 0xFF}.{node >> 8}"
        return [Packet(name, readings, time, sequence, slot=sequence % 128, units=_UNITS)]
