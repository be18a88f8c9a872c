"""Packets as bytes, in each format that the gateway reads."""

import csv
import io
import json
import re
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import partial

from edge_impute.decoders import intel, tinyos
from edge_impute.errors import UserError
from edge_impute.records import Packet
from edge_impute.sinks.times import iso_time

from .traffic import Traffic

Readings = dict[str, float | str]


@dataclass(frozen=True)
class Style:
    stamps: bool = True
    sequence: bool = False
    zone: tzinfo | None = None
    real_period_s: float = 1.0
    """The period at the speed of the replay."""


class Format:
    """JSON lines, and what the other formats share with them."""

    greeting = b""
    """Sent to each new reader, and after a reboot."""
    note = ""
    """What the user should know about how the readings were fitted into the format."""

    def __init__(self, traffic: Traffic, style: Style) -> None:
        self._quantities = dict.fromkeys(traffic.quantities)
        self._style = style

    def address(self, node: str) -> str:
        return node

    def carried(self, packet: Packet) -> Readings:
        """The readings as the gateway will see them."""
        return {name: value for name, value in packet.readings.items() if name in self._quantities}

    def encode(self, packet: Packet) -> bytes:
        return json.dumps(self._fields(packet)).encode() + b"\n"

    def _fields(self, packet: Packet) -> dict[str, object]:
        fields: dict[str, object] = {"time": iso_time(packet.time or 0.0)} if self._style.stamps else {}
        fields["node"] = packet.node
        if self._style.sequence:
            fields["seq"] = packet.sequence
        return fields | packet.readings


class Pairs(Format):
    def __init__(self, traffic: Traffic, style: Style, joiner: str, separator: str) -> None:
        super().__init__(traffic, style)
        self._joiner, self._separator = joiner, separator
        _refuse(traffic.quantities, r"[^\W\d][\w.%°()/-]*", "a key can't be")
        _refuse(traffic.nodes, r'[^"]+', "a node in key:value lines can't be")

    def encode(self, packet: Packet) -> bytes:
        pairs = (f"{key}{self._joiner}{_quoted(str(value))}" for key, value in self._fields(packet).items())
        return self._separator.join(pairs).encode() + b"\r\n"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', "'") + '"' if re.search(r'[\s,;|="]', text) else text


class Csv(Format):
    def __init__(self, traffic: Traffic, style: Style) -> None:
        super().__init__(traffic, style)
        self._columns = [*self._fields(Packet("", {})), *traffic.quantities]
        self.greeting = self._row(self._columns)

    def encode(self, packet: Packet) -> bytes:
        return self._row(map(self._fields(packet).get, self._columns))

    @staticmethod
    def _row(cells: Iterable[object]) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerow(cells)
        return text.getvalue().encode()


class Intel(Format):
    def __init__(self, traffic: Traffic, style: Style) -> None:
        super().__init__(traffic, style)
        _refuse(traffic.quantities, "|".join(intel.QUANTITIES), "Intel lines have no column for")
        _refuse(traffic.nodes, "[0-9]+", "Intel lines number their motes, and can't have")

    def encode(self, packet: Packet) -> bytes:
        moment = datetime.fromtimestamp(packet.time or 0.0, self._style.zone)
        values = " ".join(str(packet.readings.get(name, "")).replace(" ", "_") for name in intel.QUANTITIES)
        return f"{moment:%Y-%m-%d %H:%M:%S.%f} {packet.sequence} {packet.node} {values}\n".encode()


class TinyOS(Format):
    """MViz frames: one unnamed 16-bit reading from a numbered mote, with no time stamp."""

    def __init__(self, traffic: Traffic, style: Style) -> None:
        super().__init__(traffic, style)
        self._quantity = traffic.quantities[0]
        self.note = (
            f"TinyOS frames carry one quantity: {self._quantity}, as 100 x (value + 39.6) like an SHT11"
        )
        self._addresses = {node: node for node in traffic.nodes}
        if not all(re.fullmatch("0|[1-9][0-9]{0,4}", node) and int(node) < 0xFFFF for node in traffic.nodes):
            if len(traffic.nodes) >= 0xFFFF:
                raise UserError("TinyOS has addresses for 65534 motes; choose another --format")
            self._addresses = {node: str(number) for number, node in enumerate(traffic.nodes, 1)}
            self.note += "; motes are numbered in order of appearance"
        ticks = round(style.real_period_s * tinyos.TICKS_PER_S)
        # A period that 16 bits can't state well is sent as 0, and the gateway learns it.
        self._interval = ticks if 40 <= ticks <= 0xFFFF else 0

    def address(self, node: str) -> str:
        return self._addresses[node]

    def carried(self, packet: Packet) -> Readings:
        value = packet.readings.get(self._quantity)
        if value is None:
            return {}
        counts = -1 if isinstance(value, str) else round(100 * (min(max(value, -1e6), 1e6) + 39.6))
        return {tinyos.QUANTITY: counts if 0 <= counts < tinyos.FAILED_READ else str(tinyos.FAILED_READ)}

    def encode(self, packet: Packet) -> bytes:
        count, reading = int(str(packet.sequence)) & 0xFFFF, int(packet.readings[tinyos.QUANTITY])
        payload = struct.pack(">8H", 0, self._interval, int(packet.node), count, reading, 10, 10, 0)
        header = tinyos.HEADER.pack(0, 0xFFFF, 0, len(payload), 0, tinyos.AM_SENSOR)
        return tinyos.frame(bytes([tinyos.PACKET]) + header + payload)


def _refuse(names: Iterable[str], allowed: str, complaint: str) -> None:
    for name in names:
        if not re.fullmatch(allowed, name):
            raise UserError(f"{complaint} {name!r}; choose another --format, or pick with --quantities")


FORMATS: dict[str, Callable[[Traffic, Style], Format]] = {
    "json": Format,
    "kv": partial(Pairs, joiner=":", separator=","),
    "key=value": partial(Pairs, joiner="=", separator=" "),
    "csv": Csv,
    "intel": Intel,
    "tinyos": TinyOS,
}
