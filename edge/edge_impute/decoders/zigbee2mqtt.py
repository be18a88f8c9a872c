"""Zigbee2MQTT: `zigbee2mqtt/NAME` with flat JSON that repeats the cached value of every quantity.

After a restart it publishes its whole cache again, which is no sign of life from any device.
"""

import math
import re

from ..records import Packet
from .bare import SWITCH
from .base import IGNORED, Address, Context, TopicFormat
from .json_lines import json_object
from .layout import check_width, checked_name
from .numbers import LARGEST

_TOPIC = re.compile(r"(zigbee2mqtt[^/]*)/(.+)").fullmatch
_RESTART = "restart"
_CACHE_WITHIN_S = 60.0
_MOST_DEVICES, _MOST_CACHED = 20_000, 256  # and readings of one
_NO_READINGS = frozenset({"", "linkquality", "last_seen", "elapsed", "update_available"})
_MAINS = {
    "temperature": "°C", "pressure": "hPa", "battery": "%", "voltage": "V", "current": "A", "power": "W",
    "energy": "kWh", "co2": "ppm", "illuminance_lux": "lx", "pm25": "µg/m³", "soil_moisture": "%",
}  # fmt: skip
_BATTERY = _MAINS | {"voltage": "mV"}


class Zigbee2Mqtt(TopicFormat):
    def __init__(self, context: Context, live: bool) -> None:
        super().__init__(context, live)
        self._restarted_s = -math.inf
        self._last: dict[str, dict[str, float | str]] = {}
        self._cache: dict[str, dict[str, float | str]] = {}  # the same at a restart, until it has come again

    def address(self, topic: str) -> Address | None:
        if not (match := _TOPIC(topic)):
            return None
        base, name = match.groups()
        if name.startswith("bridge/"):
            return ("bridge", _RESTART) if name == "bridge/state" and self._live else IGNORED
        return name if base == "zigbee2mqtt" else topic, ""

    def parse(self, node: str, detail: str, payload: str) -> list[Packet]:
        now = self._context.arrival_s
        if detail == _RESTART:
            if "online" in payload:
                self._restarted_s, self._cache = now, self._last.copy()
            return []
        fields = json_object(payload) if payload[0] == "{" else {}
        check_width(fields)
        readings: dict[str, float | str] = {}
        for key, value in fields.items():
            if type(value) is str:
                value = SWITCH.get(value)
            if isinstance(value, int | float) and key not in _NO_READINGS and abs(value) <= LARGEST:
                readings[checked_name(key)] = value + 0
        if not readings:
            return []
        if len(self._last) > _MOST_DEVICES:
            self._last.clear()
        self._last[node] = readings if len(readings) <= _MOST_CACHED else {}
        if self._cache.pop(node, None) == readings and now < self._restarted_s + _CACHE_WITHIN_S:
            return []
        seen = fields.get("last_seen")
        time = None if seen is None else self._context.stamps.seconds(seen, node)
        return [Packet(node, readings, time, units=_BATTERY if "battery" in readings else _MAINS)]
