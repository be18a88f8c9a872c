"""For the methods of `portable.window`: a network of any size as tables of bounded width."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Method = Callable[[NDArray[np.float64], NDArray[np.float64], Sequence[int]], list[float]]

WIDTH = 64  # series in a table, so that the cost of a fill does not grow with the network


def tables(periods: Mapping[int, float], count: int) -> Iterator[tuple[int, float, set[int]]]:
    """Groups the series that are due. Yields each table's first series, its period, and those due in it.

    The last table overlaps the one before, so that it is as wide as the others.
    """
    groups: dict[tuple[int, float], set[int]] = {}
    for series, period in periods.items():
        groups.setdefault((series - series % WIDTH, period), set()).add(series)
    for (first, period), due in groups.items():
        yield max(0, min(first, count - WIDTH)), period, due


def fills(
    method: Method, both: NDArray[np.float64], series: list[int], due: set[int]
) -> Iterator[tuple[int, float]]:
    """`both` is the two windows that the method takes, with a row for each of `series`."""
    places = [place for place, each in enumerate(series) if each in due]
    both[:, places, 0] = np.nan  # a reading that came a little early is not this one
    return zip([series[place] for place in places], method(both[0], both[1], places), strict=True)
