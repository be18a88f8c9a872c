"""Lines of text that name their own fields, and the Intel lab's."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import datetime

from edge_impute.decoders import intel
from edge_impute.records import Packet

from ..traffic import Traffic
from .base import Format, Style, refuse


class Pairs(Format):
    _joiner, _separator = ":", ","

    def __init__(self, traffic: Traffic, style: Style) -> None:
        super().__init__(traffic, style)
        refuse(traffic.quantities, r"[^\W\d][\w.%°()/-]*", "a key can't be")
        refuse(traffic.nodes, r'[^"]+', "a node in key:value lines can't be")

    def encode(self, packet: Packet) -> bytes:
        pairs = (f"{key}{self._joiner}{_quoted(str(value))}" for key, value in self._fields(packet).items())
        return self._separator.join(pairs).encode() + b"\r\n"


class SpacedPairs(Pairs):
    _joiner, _separator = "=", " "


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
        refuse(traffic.quantities, "|".join(intel.QUANTITIES), "Intel lines have no column for")
        refuse(traffic.nodes, "[0-9]+", "Intel lines number their motes, and can't have")

    def encode(self, packet: Packet) -> bytes:
        moment = datetime.fromtimestamp(packet.time or 0.0, self._style.zone)
        values = " ".join(str(packet.readings.get(name, "")).replace(" ", "_") for name in intel.QUANTITIES)
        return f"{moment:%Y-%m-%d %H:%M:%S.%f} {packet.sequence} {packet.node} {values}\n".encode()
