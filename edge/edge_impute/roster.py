"""The series that the gateway knows: found as they appear, capped in number, retired when long dead."""

import math
from collections.abc import Callable, Iterator

from .decoders.numbers import FAILED_READS
from .kernel import Kernel
from .schedule.deadlines import Series
from .screen.kinds import NEVER_FILLED, kind_of

MAX_SERIES = 20_000
RETIRE_AFTER_S = 30 * 86400.0
UNFILLED = -1  # in place of a kernel number


class Roster:
    def __init__(self, kernel: Kernel, period_s: float | None, notice: Callable[[str], None]) -> None:
        self._kernel, self._period_s, self._notice = kernel, period_s, notice
        self.nodes: dict[str, dict[str, Series]] = {}
        self.size = 0

    def __iter__(self) -> Iterator[Series]:
        return (series for known in self.nodes.values() for series in known.values())

    def enlist(self, node: str, readings: dict[str, float | str]) -> None:
        """Adds the series that are new, as far as the limit allows."""
        for quantity, reading in readings.items():
            if quantity in self.nodes.get(node, ()):
                continue
            if isinstance(reading, str) and reading.lower() not in FAILED_READS and not reading.isdigit():
                self._notice(f"{quantity!r} holds text, not numbers, and is left out")
            elif self.size >= MAX_SERIES:
                self._notice(
                    f"over {MAX_SERIES} series; readings of further ones are passed on, but not filled"
                )
            else:
                self.add(node, quantity)

    def add(self, node: str, quantity: str, learned_period_s: float = 0.0) -> Series:
        series = Series(node, quantity, UNFILLED, self._period_s)
        series.rhythm.period = series.rhythm.period or learned_period_s
        if kind_of(quantity) is not NEVER_FILLED:
            series.number = self._kernel.add(node, quantity)
            self._kernel.set_period(series.number, series.rhythm.period)
        self.nodes.setdefault(node, {})[quantity] = series
        self.size += 1
        return series

    def retire_the_dead(self, now: float) -> list[Series]:
        for series in self:
            series.heard = min(series.heard, now)  # one that was never placed in time starts to age here
        dead = [each for each in self if each.heard < now - RETIRE_AFTER_S and each.next == math.inf]
        for series in dead:
            if series.number != UNFILLED:
                self._kernel.retire(series.number)
            del self.nodes[series.node][series.quantity]
            if not self.nodes[series.node]:
                del self.nodes[series.node]
        self.size -= len(dead)
        return dead
