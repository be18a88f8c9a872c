"""What formats have in common: those of lines, of binary frames, and of MQTT messages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..records import Packet
from .stamps import Stamps

DAMAGED = "damaged frame"


class Custom(NamedTuple):
    """A `[[packet]]` of the configuration: a pattern for lines, or a struct with its fields' names."""

    pattern: str = ""
    struct: str = ""
    fields: Sequence[str] = ()
    nodes: Sequence[str] = ()
    start: bytes = b""
    checksum: str = "none"
    scale: Mapping[str, float] = {}
    offset: Mapping[str, float] = {}
    units: Mapping[str, str] = {}


@dataclass
class Context:
    """What the formats of one source share."""

    stamps: Stamps
    columns: Sequence[str] | None = None
    format_name: str = "auto"
    zone_given: bool = False
    custom: Sequence[Custom] = ()
    arrival_s: float = 0.0
    """On the monotonic clock, for a format that holds a line back."""
    maybe_cut: bool = False
    """The line is the first since a port was opened, so its start may be missing."""
    skipped: dict[str, int] = field(default_factory=dict)
    """How many lines or frames gave nothing, by cause."""
    details: dict[str, str] = field(default_factory=dict)
    """The first instance of a cause, with its cure."""

    head: Callable[[bytes], list[Packet]] = lambda line: []
    """Takes a cluster head's own lines, which mean nothing to any but a gateway."""

    def skip(self, cause: str, count: int = 1, detail: str = "") -> None:
        if count:
            self.skipped[cause] = self.skipped.get(cause, 0) + count
            if detail:
                self.details.setdefault(cause, detail)


class LineFormat:
    """One way of printing packets as lines."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def parse(self, line: str) -> list[Packet] | None:
        """None if the line is not in this format; raises `BadPacket` if it is, but is damaged."""
        raise NotImplementedError

    def finish(self, nothing_else: bool) -> list[Packet]:
        """What was held back, at the end of the input. `nothing_else`: no format has given a packet."""
        return []


class FrameFormat:
    """One way of sending packets as binary frames."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._partial = b""
        self.recognised = False
        """Whether a sound frame has come, which text cannot give by chance."""
        self.replies = b""

    def feed(self, data: bytes) -> list[Packet]:
        raise NotImplementedError

    def cut(self) -> None:
        self._partial = b""


Address = tuple[str, str]
"""A topic's node, and whatever else its format needs to know of the topic."""
IGNORED: Address = "", ""


class TopicFormat:
    """One way of publishing readings over MQTT. `live` messages are arriving now; others are from a log."""

    def __init__(self, context: Context, live: bool) -> None:
        self._context, self._live = context, live

    def address(self, topic: str) -> Address | None:
        """None if the topic is not in this format; `IGNORED` if it is, but holds no readings."""
        raise NotImplementedError

    def parse(self, node: str, detail: str, payload: str) -> list[Packet]:
        raise NotImplementedError
