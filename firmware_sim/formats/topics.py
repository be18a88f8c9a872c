"""Devices that publish over MQTT, as `topic payload` lines."""

import json

from edge_impute.records import Packet

from ..traffic import Traffic
from .base import Format, Readings, Style, refuse


class PlainTopics(Format):
    has_topics = True

    def __init__(self, traffic: Traffic, style: Style) -> None:
        super().__init__(traffic, style)
        refuse(traffic.nodes, r'[^+#{",;]+', "a topic can't hold the node")

    def encode(self, packet: Packet) -> bytes:
        return f"sensors/{packet.node} ".encode() + super().encode(packet)

    def _line(self, topic: str, packet: Packet, time_key: str, fields: dict[str, object]) -> bytes:
        stamp = self._stamp(packet, time_key)
        return f"{topic} {json.dumps(stamp | fields, separators=(',', ':'))}\n".encode()


class Zigbee2Mqtt(PlainTopics):
    def carried(self, packet: Packet) -> Readings:
        return {name: value for name, value in super().carried(packet).items() if type(value) is not str}

    def encode(self, packet: Packet) -> bytes:
        return self._line(
            f"zigbee2mqtt/{packet.node}", packet, "last_seen", {**packet.readings, "linkquality": 90}
        )


class Tasmota(PlainTopics):
    def carried(self, packet: Packet) -> Readings:
        return {f"SIM.{name.capitalize()}": value for name, value in super().carried(packet).items()}

    def encode(self, packet: Packet) -> bytes:
        sensor = {name[4:]: None if type(value) is str else value for name, value in packet.readings.items()}
        return self._line(f"tele/{packet.node}/SENSOR", packet, "Time", {"SIM": sensor, "TempUnit": "C"})


class EspHome(PlainTopics):
    has_stamps = False

    def __init__(self, traffic: Traffic, style: Style) -> None:
        super().__init__(traffic, style)
        refuse([*traffic.nodes, *traffic.quantities], r"[\w.-]+", "ESPHome has no such name as")

    def address(self, node: str) -> str:
        return f"esp-{node}"

    def encode(self, packet: Packet) -> bytes:
        values = ((name, "nan" if type(value) is str else value) for name, value in packet.readings.items())
        return "".join(f"{packet.node}/sensor/{name}/state {value}\n" for name, value in values).encode()
