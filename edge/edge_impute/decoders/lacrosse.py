"""A JeeLink with the LaCrosseITPlusReader sketch: `OK 9 id type high low humidity`.

The temperature is (256 high + low - 1000) / 10. The low bits of `type` are the channel, 2 for a second
probe. The top bit of `humidity` means a weak battery; 106 and 125 below it mean that there is no hygrometer.
"""

import re

from ..records import Packet
from .base import LineFormat

_LINE = re.compile(r"OK 9 (\d\d?) (1|2|129|130) (\d) (\d{1,3}) (\d{1,3})", re.A).fullmatch
_NO_HYGROMETER = (106, 125)


class LaCrosse(LineFormat):
    def parse(self, line: str) -> list[Packet] | None:
        if not (match := _LINE(line)):
            return None
        kind, high, low, last = map(int, match.groups()[1:])
        if low > 255 or last > 255:
            return None
        name = "temperature" if kind & 0x7F == 1 else "temperature2"
        readings: dict[str, float | str] = {name: (256 * high + low - 1000) / 10}
        if last & 0x7F not in _NO_HYGROMETER:
            readings["humidity"] = last & 0x7F
        readings["battery_ok"] = 1 - (last >> 7)
        return [Packet(match[1], readings)]
