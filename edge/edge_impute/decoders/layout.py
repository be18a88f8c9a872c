"""What a packet's field names mean. JSON keys, `key:value` keys and CSV headers all come through here."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from ..errors import BadPacket
from ..records import LONE_NODE, LONE_QUANTITY, Packet
from .numbers import FAILED_READS, Numbers
from .stamps import Stamps

MAX_NAME = 200

# In order of preference. Names are compared in lower case, without punctuation or a bracketed unit.
ROLES = {
    "time": "timestamp datetime time ts unixtime unix timeutc times timems createdat lastchanged",
    "date": "date",
    "node": "node nodeid mote moteid device deviceid station stationid sensorid entityid id addr address src",
    "sequence": "seq seqno seqnum sequence sequencenum sequencenumber epoch entryid",
}
_PLACES = "sensor name room location site"  # the node, unless something above is
_QUANTITIES = "quantity variable metric field measurement sensor type"  # beside a column named value
_OUR_OWN = frozenset({"filled", "held", "missing"})
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]").search
_TIME_OF_DAY = re.compile(r"\s*\d\d?[:.]\d\d(?!\.\d{4})").match
_IN_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", _IN_BRACKETS.sub("", name[:MAX_NAME]).lower())


def checked_name(name: str) -> str:
    if len(name) > MAX_NAME or (not name.isprintable() and _CONTROL(name)):
        raise BadPacket("damaged name", f"over {MAX_NAME} characters, or with control characters")
    return name


class Layout:
    """Turns the values under one list of names into packets.

    Long rows have a node and some quantities, tidy ones a `quantity` and a `value`, and wide ones a
    column for each `node/quantity`.
    """

    def __init__(self, names: Sequence[str], stamps: Stamps, numbers: Numbers) -> None:
        self._stamps, self._read = stamps, numbers.read
        # `ts` is a time stamp, but `Ts` is a surface temperature.
        self._unclaimed = {
            at: name if name == "Ts" else plain_name(name)
            for at, name in enumerate(names)
            if name not in ("", "-")
        }
        self.time, self._date, self.node, self._sequence = map(self._claim, ROLES.values())
        if self.time is None:
            self.time, self._date = self._date, None
        self._utc = self.time is not None and "utc" in names[self.time].lower()
        if self.node is None and len(self._unclaimed) > 1:
            self.node = self._claim(_PLACES, the_rest=False)
        self._quantity = self._flag = None
        if "value" in self._unclaimed.values():
            self._quantity = self._claim(_QUANTITIES, the_rest=False)
        if self._quantity is not None:
            self._flag = self._claim("flag")
            self._claim("low high raw cause unit units")
        self._value = next((at for at, name in self._unclaimed.items() if name == "value"), None)
        # rtl_433 tells devices apart by model, channel and id together.
        self._device: list[int] = []
        if self.time is not None and "model" in names and self.node is not None and names[self.node] == "id":
            claimed = (self._claim("model"), self._claim("channel"), self.node)
            self._device = [at for at in claimed if at is not None]
        self.values = list(self._unclaimed)

        self._columns: dict[str | None, dict[str, int]] = {}  # by the node that the column's name gives
        for at in self.values:
            node, quantity = self._series(checked_name(names[at]))
            if self._columns.setdefault(node, {}).setdefault(quantity, at) != at:
                raise BadPacket("name used twice", repr(names[at]))

    def _claim(self, role: str, the_rest: bool = True) -> int | None:
        """The column that best fits a role. Others that fit it (a second id, say) are no readings either."""
        names = role.split()
        found = sorted((names.index(name), at) for at, name in self._unclaimed.items() if name in names)
        for _, at in found if the_rest else found[:1]:
            del self._unclaimed[at]
        return found[0][1] if found else None

    def _series(self, name: str) -> tuple[str | None, str]:
        if self.node is not None:
            return None, name
        if name.isdigit():
            return name, LONE_QUANTITY
        # The slash in `wind (m/s)` parts nothing.
        slash = _IN_BRACKETS.sub(lambda unit: " " * len(unit[0]), name).rfind("/")
        return (name[:slash], name[slash + 1 :]) if 0 < slash < len(name) - 1 else (None, name)

    def packets(self, fields: Sequence[Any]) -> list[Packet]:
        """Empty if there is nothing to pass on: every cell is blank, or the row is an earlier fill."""
        node = LONE_NODE if self.node is None else _name(fields[self.node], "node")
        if self._device:
            node = "-".join(_name(fields[at], "node") for at in self._device)
        quantity = None
        if self._quantity is not None:
            if self._flag is not None and str(fields[self._flag]).strip().lower() in _OUR_OWN:
                return []
            quantity = _name(fields[self._quantity], "quantity")
        packets = []
        read, wordy, usable = self._read, False, False
        for named, columns in self._columns.items():
            readings: dict[str, float | str] = {}
            for name, at in columns.items():
                value = fields[at]
                if quantity and at == self._value:
                    name = quantity
                if type(value) is not float or value - value:  # else it is finite, and needs nothing
                    value = read(value)
                    if value is None:
                        continue
                    if type(value) is str and value.lower() not in FAILED_READS:
                        wordy = True
                        readings[name] = value
                        continue
                usable = True
                readings[name] = value
            if readings:
                packets.append(Packet(named or node, readings))
        if not usable and (wordy or not self.values):
            raise BadPacket("no reading")
        time = self._time(fields, (node, quantity, self)) if packets and self.time is not None else None
        for packet in packets:
            packet.time = time
            if self._sequence is not None:
                packet.sequence = fields[self._sequence]
        return packets

    def _time(self, fields: Sequence[Any], stream: object) -> float | None:
        assert self.time is not None
        stamp = fields[self.time]
        if stamp is None:
            return None
        if self._date is not None and type(stamp) is str and _TIME_OF_DAY(stamp):
            stamp = f"{str(fields[self._date]).strip()} {stamp.strip()}"
        if self._utc and type(stamp) is str and re.search(r" [\d:.]+:[\d.]+$|T[\d:.]+$", stamp):
            stamp += "Z"
        return self._stamps.seconds(stamp, stream)


def _name(field: object, role: str) -> str:
    if type(field) is str and field.isalnum() and len(field) <= MAX_NAME:
        return field
    name = field.strip() if type(field) is str else str(field) if isinstance(field, int | float) else ""
    if not name:
        raise BadPacket(f"no {role} name")
    return checked_name(name)


def layout_cache(stamps: Stamps) -> Callable[[tuple[str, ...]], Layout]:
    """For formats in which every line carries its own names."""
    return lru_cache(maxsize=256)(partial(Layout, stamps=stamps, numbers=Numbers()))
