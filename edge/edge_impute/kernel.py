"""The imputer's core, which works on events. This is the only module that touches cffi."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from ._kernel import ffi, lib

if TYPE_CHECKING:
    from numpy.typing import NDArray

METHODS = ("auto", "last", "ni")

Locations = Mapping[str, Sequence[float]]


@dataclass
class _Quantity:
    number: int
    enrolled: list[int] = field(default_factory=list)
    retired: list[int] = field(default_factory=list)  # other series' candidate lists still hold these


class Kernel:
    """A changing set of series, known by small integers, and the method that fills them."""

    def __init__(self, method: str = "auto", locations: Locations | None = None, capacity: int = 64) -> None:
        if method not in METHODS:
            raise ValueError(f"unknown live method {method!r}; choose from {', '.join(METHODS)}")
        self._locations = {str(node): _point(node, at) for node, at in (locations or {}).items()}
        self._net = ffi.new("ei_network *")
        self._parts = ["series"] if method == "last" else ["series", "candidates", "work"]
        self._memory: dict[str, Any] = {}
        self._capacity = 0
        self._grow(max(capacity, 1))
        self._quantities: dict[str, _Quantity] = {}
        self._nodes: dict[str, dict[int, None]] = {}
        self._names: dict[int, tuple[str, str]] = {}
        self._free: list[int] = []
        self._used = 0
        self.observe = partial(lib.ei_observe, self._net)
        """observe(series, time, value): learns from a finite measured value."""
        self.margin = partial(lib.ei_margin, self._net)
        """margin(series, elapsed): how far the series moves in that time, nine times out of ten."""

    def add(self, node: str, quantity: str) -> int:
        """Starts a series and returns its number. Without retirements, numbers count up from 0."""
        group = self._quantities.get(quantity)
        if group and group.retired:
            series = group.retired.pop()
        else:
            series = self._free.pop() if self._free else self._fresh()
            # Its first series' number is not reused while the quantity lives, so it names the quantity.
            group = self._quantities.setdefault(quantity, _Quantity(series))
            lib.ei_enrol(self._net, series, group.number, group.enrolled[-1] if group.enrolled else -1)
            group.enrolled.append(series)
        siblings = self._nodes.setdefault(node, {})
        location = self._locations.get(node, [math.nan] * 3)
        lib.ei_start(self._net, series, next(reversed(siblings), -1), location)
        siblings[series] = None
        self._names[series] = node, quantity
        return series

    def retire(self, series: int) -> None:
        """Forgets a series; its memory goes to a later one."""
        node, quantity = self._names.pop(series)
        lib.ei_retire(self._net, series)
        del self._nodes[node][series]
        if not self._nodes[node]:
            del self._nodes[node]
        group = self._quantities[quantity]
        group.retired.append(series)
        if len(group.retired) == len(group.enrolled):
            self._free += self._quantities.pop(quantity).enrolled

    def set_period(self, series: int, period: float) -> None:
        self._memory["series"][series].period = period

    def fill(self, series: list[int], time: float) -> list[tuple[float, float, float]]:
        """Value, low and high for each of these distinct series, all observed before, at one time."""
        lib.ei_fill(self._net, series, len(series), time, self._estimates)
        return [(each.value, each.low, each.high) for each in self._estimates[0 : len(series)]]

    def run(
        self, first: int, longest: float, rows: "NDArray[Any]", outputs: "Sequence[NDArray[Any]]"
    ) -> None:
        """Fills C-ordered float64 `rows`, a column per series, into value, flag, low and high."""
        kinds = ("double[]", "double[]", "uint8_t[]", "double[]", "double[]")
        buffers = map(ffi.from_buffer, kinds, (rows, *outputs))
        epochs, width = rows.shape
        lib.ei_run(self._net, width, first, epochs, longest, *buffers, self._batch, self._estimates)

    def _fresh(self) -> int:
        if self._used == self._capacity:
            self._grow(2 * self._capacity)
        self._used += 1
        return self._used - 1

    def _grow(self, capacity: int) -> None:
        for part in self._parts:
            larger = ffi.new(f"ei_{part}[]", capacity)
            if part in self._memory:
                ffi.memmove(larger, self._memory[part], ffi.sizeof(self._memory[part]))
            self._memory[part] = larger
            setattr(self._net, part, larger)
        self._batch = ffi.new("int32_t[]", capacity)
        self._estimates = ffi.new("ei_estimate[]", capacity)
        self._capacity = capacity


def _point(node: str, coordinates: Sequence[float]) -> list[float]:
    point = [float(each) for each in coordinates]
    if not 1 <= len(point) <= 3 or not all(map(math.isfinite, point)):
        raise ValueError(f"the location of node {node!r} must be one to three finite numbers, not {point}")
    return point + [0.0] * (3 - len(point))
