"""Any other topic: `NODE/QUANTITY` with a bare number, or `NODE` with a JSON object."""

import re

from ..records import LONE_NODE, Packet, split_series
from .bare import bare_value
from .base import IGNORED, Address, Context, TopicFormat
from .json_lines import JsonLines
from .layout import checked_name
from .rtl_433 import Rtl433

_COPY_OF_EVENTS = re.compile(r"rtl_433/([^/]+/)?(devices/|states$)").match
_NAMES_ITS_NODE = re.compile(r'"(node|mote|(node|mote|device)_?id)"\s*:', re.I).search


class PlainTopics(TopicFormat):
    def __init__(self, context: Context, live: bool) -> None:
        super().__init__(context, live)
        self._rtl_433, self._json = Rtl433(context), JsonLines(context)

    def address(self, topic: str) -> Address | None:
        return IGNORED if _COPY_OF_EVENTS(topic) else (topic, "")

    def parse(self, node: str, detail: str, payload: str) -> list[Packet]:
        topic = node
        if payload[0] != "{":
            node, quantity = split_series(topic)
            value = bare_value(payload)
            return [] if value is None or not quantity else [Packet(node or "/", {quantity: value})]
        if '"model"' in payload and (packets := self._rtl_433.parse(payload)) is not None:
            return packets
        packets = self._json.parse(payload) or []
        # An `id` or a `name` may be unique only within its topic.
        for packet in () if _NAMES_ITS_NODE(payload) else packets:
            unnamed = packet.node == LONE_NODE or topic.endswith(f"/{packet.node}")
            packet.node = topic if unnamed else checked_name(f"{topic}/{packet.node}")
        return packets
