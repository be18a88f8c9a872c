"""For the methods of `portable.window`: a network of any size as tables of bounded width."""

from collections.abc import Callable, Iterator, Mapping

WIDTH = 64  # series in a table, so that the cost of a fill does not grow with the network


class Tables:
    """`quantity_of` gives a number for a series' quantity, or None if there is no such series."""

    def __init__(self, quantity_of: Callable[[int], int | None]) -> None:
        self._quantity_of = quantity_of
        self._places: dict[int, dict[int, int]] = {}  # by a table's first series: each member's place in it

    def forget(self) -> None:
        """For when a series has come or gone."""
        self._places.clear()

    def holding(self, due: Mapping[int, float], count: int) -> Iterator[tuple[list[int], float, list[int]]]:
        """`due` gives periods by series. Yields each table's series, its period, and the places of those due.

        The last table overlaps the one before, so that it is as wide as the others.
        """
        groups: dict[tuple[int, float], list[int]] = {}
        for series, period in due.items():
            groups.setdefault((series - series % WIDTH, period), []).append(series)
        for (first, period), wanted in groups.items():
            places = self._places_from(max(0, min(first, count - WIDTH)))
            yield list(places), period, sorted(places[each] for each in wanted)

    def _places_from(self, first: int) -> dict[int, int]:
        """A quantity's series lie side by side: the PCA mean takes adjacent ones to be alike."""
        if first not in self._places:
            members = [(self._quantity_of(each), each) for each in range(first, first + WIDTH)]
            ordered = sorted((quantity, each) for quantity, each in members if quantity is not None)
            self._places[first] = {each: place for place, (_, each) in enumerate(ordered)}
        return self._places[first]
