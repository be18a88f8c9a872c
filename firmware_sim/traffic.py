"""What a network would send if nothing went wrong."""

from collections.abc import Iterable
from dataclasses import dataclass

from edge_impute.records import Packet


@dataclass
class Traffic:
    packets: Iterable[tuple[float, Packet]]
    """With their times, in order."""
    nodes: list[str]
    quantities: list[str]
    period_s: float
    """The typical time between two packets of one node."""
