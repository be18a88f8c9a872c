"""What every text format has in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..records import Packet
from .stamps import Stamps


@dataclass
class Context:
    """What the formats of one source share."""

    stamps: Stamps
    columns: Sequence[str] | None = None
    arrival_s: float = 0.0
    """On the monotonic clock, for a format that holds a line back."""
    maybe_cut: bool = False
    """The line is the first since a port was opened, so its start may be missing."""
    skipped: dict[str, int] = field(default_factory=dict)
    """How many lines or frames gave nothing, by cause."""
    details: dict[str, str] = field(default_factory=dict)
    """The first instance of a cause, with its cure."""

    def skip(self, cause: str, count: int = 1) -> None:
        if count:
            self.skipped[cause] = self.skipped.get(cause, 0) + count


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
