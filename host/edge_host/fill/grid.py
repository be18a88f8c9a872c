"""What a method is given: a few series on one regular grid, and the shape of their gaps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.floating[Any]]  # 32 bits, wherever the speed counts
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass
class Grid:
    """A method returns three rows (value, low, high), with a column for each wanted cell in row order."""

    values: Floats
    """Series by steps; NaN where there is no reading to believe."""
    wanted: Mask
    names: list[tuple[str, str]]
    """Node and quantity."""
    start_s: float
    step_s: float

    @cached_property
    def known(self) -> Mask:
        return ~np.isnan(self.values)

    def hiding(self, hidden: Mask) -> "Grid":
        """The same grid without these readings, which become the wanted cells."""
        return replace(self, values=np.where(hidden, np.nan, self.values), wanted=hidden)


class Gaps:
    """Where each of some unknown cells lies between the readings of its series."""

    def __init__(self, known: Mask, cells: Mask) -> None:
        steps = known.shape[1]
        flat = np.flatnonzero(cells)
        self.series, self.step = np.divmod(flat, steps)
        readings = np.concatenate([[-1], np.flatnonzero(known), [known.size]])
        place = np.searchsorted(readings, flat)
        before, after = readings[place - 1], readings[place]
        no_start, no_end = before < flat - self.step, after >= flat - self.step + steps
        self.before = np.where(no_start, np.where(no_end, flat, after), before)
        """The reading before, as a flat index. A gap with one end has that reading on both sides."""
        self.after = np.where(no_end, self.before, after)
        self.flat = flat
        since = np.where(no_start, 4 * steps, flat - before).astype(np.float32)
        until = np.where(no_end, 4 * steps, after - flat).astype(np.float32)
        self.length = since + until
        self.along = since / self.length
        self.depth = until * self.along
        """The variance of a random walk that is tied at both ends: 0.5 for one lost reading."""

    def across(self, values: Singles) -> Singles:
        """The straight line between each gap's ends."""
        start = values.take(self.before)
        line: Singles = start + self.along * (values.take(self.after) - start)
        return line


def bridged(values: Singles) -> Singles:
    """Straight lines through every gap, and level ones before the first reading and after the last."""
    lines, steps = values.copy(), np.arange(values.shape[1])
    for row, lost in zip(lines, np.isnan(values), strict=True):
        row[lost] = 0 if lost.all() else np.interp(steps[lost], steps[~lost], row[~lost])
    return lines
