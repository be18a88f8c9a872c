"""The receivers of home networks: rtl_433, MySensors, JeeLink, and an Arduino that prints prose."""

import json
import struct

from edge_impute.decoders.mysensors import TYPES
from edge_impute.records import Packet

from ..traffic import Traffic
from .base import Climate, Format, Numbered, Readings, Style

_MODEL = "Simulated"
_LEVEL = 37  # MySensors' type for anything


class Rtl433(Format):
    def address(self, node: str) -> str:
        return f"{_MODEL}-{node}"

    def carried(self, packet: Packet) -> Readings:
        readings = super().carried(packet).items()
        return {
            name + "_C" * (name == "temperature"): value for name, value in readings if type(value) is not str
        }

    def encode(self, packet: Packet) -> bytes:
        device = {"model": _MODEL, "id": packet.node.removeprefix(f"{_MODEL}-")}
        return json.dumps({**self._stamp(packet), **device, **packet.readings, "mic": "CRC"}).encode() + b"\n"


class MySensors(Numbered):
    """Each quantity is a child of its node."""

    numbers = range(1, 255)
    greeting = b"0;255;3;0;14;Gateway startup complete.\n"

    def __init__(self, traffic: Traffic, style: Style) -> None:
        super().__init__(traffic, style)
        self._types = {name: number for number, name in TYPES.items()}
        self._names = {
            name: f"{child}.{name if name in self._types else TYPES[_LEVEL]}"
            for child, name in enumerate(traffic.quantities[:255])
        }

    def carried(self, packet: Packet) -> Readings:
        return {self._names[name]: value for name, value in packet.readings.items() if name in self._names}

    def encode(self, packet: Packet) -> bytes:
        lines = ""
        for name, value in packet.readings.items():
            child, quantity = name.split(".")
            lines += f"{packet.node};{child};1;0;{self._types[quantity]};{value}\n"
        return lines.encode()


class JeeLink(Climate):
    """RF12demo, from nodes whose struct the gateway has not been told."""

    numbers = range(1, 31)
    greeting = b"\r\n[RF12demo.12] A i31 g210 @ 868 MHz\r\n"
    note = "value1 is the temperature and value2 the humidity, both in tenths"

    def carried(self, packet: Packet) -> Readings:
        return {f"value{k}": round(10 * value) for k, value in enumerate(self.climate(packet) or (), 1)}

    def encode(self, packet: Packet) -> bytes:
        return " ".join(["OK", packet.node, *map(str, self._payload(packet.readings)), "(-60)\r\n"]).encode()

    def _payload(self, readings: Readings) -> bytes:
        return struct.pack("<2h", *readings.values())


class EmonTh(JeeLink):
    numbers = range(19, 27)
    note = ""

    def carried(self, packet: Packet) -> Readings:
        tenths = super().carried(packet).values()
        return {
            name: float(value) / 10 for name, value in zip(("temperature", "humidity"), tenths, strict=False)
        }

    def _payload(self, readings: Readings) -> bytes:
        temperature, humidity = (round(10 * float(value)) for value in readings.values())
        return struct.pack("<4hL", temperature, 0, humidity, 30, 1)


class LaCrosse(Climate):
    numbers = range(64)
    greeting = b"\r\n[LaCrosseITPlusReader.10.1s (RFM69CW f:868300 r:17241)]\r\n"

    def carried(self, packet: Packet) -> Readings:
        climate = self.climate(packet)
        return {"temperature": round(climate[0], 1), "humidity": round(climate[1])} if climate else {}

    def encode(self, packet: Packet) -> bytes:
        high, low = divmod(round(10 * float(packet.readings["temperature"])) + 1000, 256)
        return f"OK 9 {packet.node} 1 {high} {low} {packet.readings['humidity']}\r\n".encode()


class Prose(Climate):
    """As the DHT library's example prints, with the node in front."""

    def carried(self, packet: Packet) -> Readings:
        if not (climate := self.climate(packet)):
            return {}
        values = climate[1], climate[0], 1.8 * climate[0] + 32
        names = "Humidity", "Temperature", "Temperature_F"
        return {name: round(value, 2) for name, value in zip(names, values, strict=True)}

    def encode(self, packet: Packet) -> bytes:
        line = "Node: {}\tHumidity: {:.2f} %\tTemperature: {:.2f} *C {:.2f} *F\r\n"
        return line.format(packet.node, *packet.readings.values()).encode()
