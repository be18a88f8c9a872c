"""A MySensors gateway: `node;child;command;echo;type;payload`, or the first five as MQTT levels.

Command 1 sets a value, whose type names the quantity. Of the internal messages (3), only the battery level
is a reading; the log repeats the others.
"""

import re
from functools import lru_cache

from ..errors import BadPacket
from ..records import Packet
from .base import IGNORED, Address, LineFormat, TopicFormat
from .numbers import Numbers
from .table import CUT_SHORT

SET, INTERNAL = "1", "3"
TYPES = {
    0: "temperature", 1: "humidity", 2: "status", 3: "dimmer_state", 4: "pressure", 6: "rain", 7: "rain_rate",
    8: "wind", 9: "gust", 10: "direction", 11: "uv", 12: "weight", 13: "distance", 14: "impedance",
    15: "armed", 16: "tripped", 17: "power", 18: "energy", 19: "scene_on", 20: "scene_off", 23: "light_level",
    24: "var1", 25: "var2", 26: "var3", 27: "var4", 28: "var5", 34: "flow", 35: "volume", 36: "lock_status",
    37: "level", 38: "voltage", 39: "current", 44: "setpoint_cool", 45: "setpoint_heat", 48: "custom",
    51: "ph", 52: "orp", 53: "conductivity", 54: "reactive_power", 55: "apparent_power", 56: "power_factor",
}  # fmt: skip
# The protocol fixes only these; pressure, wind and the like are in whatever the sketch chose.
_UNITS = {3: "%", 10: "°", 17: "W", 18: "kWh", 23: "%", 38: "V", 39: "A", 52: "mV", 53: "µS/cm", 55: "VA"}
_LINE = re.compile(r"(\d{1,3});(\d{1,3};[0-4];[01];\d\d?);(.*)", re.A).fullmatch
_TOPIC = re.compile(r"(.+)/(\d{1,3})/(\d{1,3}/[0-4]/[01]/\d\d?)", re.A).fullmatch
_USUAL_PREFIX = "mygateway1-out"
_read = Numbers().read


@lru_cache(maxsize=4096)
def _quantity(header: str) -> tuple[str, dict[str, str]] | None:
    child, command, echo, kind = re.split("[;/]", header)
    if command == INTERNAL and kind == "0":
        return "battery", {"battery": "%"}
    if command != SET or echo == "1" or int(kind) not in TYPES:
        return None
    name = f"{child}.{TYPES[int(kind)]}"
    return name, {name: _UNITS[int(kind)]} if int(kind) in _UNITS else {}


def _packets(node: str, header: str, payload: str) -> list[Packet]:
    if not (quantity := _quantity(header)) or (value := _read(payload)) is None:
        return []
    return [Packet(node, {quantity[0]: value}, units=quantity[1])]


class MySensors(LineFormat):
    def parse(self, line: str) -> list[Packet] | None:
        if not (match := _LINE(line)):
            return None
        packets = _packets(*match.groups())
        if packets and self._context.maybe_cut and len(match[1]) < 3:  # node 6 may have been node 46
            raise BadPacket(CUT_SHORT)
        return packets


class MySensorsTopics(TopicFormat):
    def address(self, topic: str) -> Address | None:
        if not (match := _TOPIC(topic)):
            return None
        prefix, node, header = match.groups()
        if prefix.endswith("-in"):  # the controller's commands
            return IGNORED
        return node if prefix == _USUAL_PREFIX else f"{prefix}/{node}", header

    def parse(self, node: str, detail: str, payload: str) -> list[Packet]:
        return _packets(node, detail, payload)
