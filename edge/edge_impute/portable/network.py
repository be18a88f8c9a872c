"""A whole network on a regular grid: one NI for each quantity."""

from .arrays import np
from .imputer import Imputer
from .ni import NI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arrays import Array


class Network(Imputer):
    """An epoch is shaped (quantities, nodes), or is those rows end to end."""

    def __init__(self, quantities: int, nodes: int, longest: float, locations: "Array | None" = None) -> None:
        super().__init__(quantities * nodes, longest)
        self._imputers, self._nodes = [NI(nodes, locations) for _ in range(quantities)], nodes

    def fill(self, row: "Array", due: "list[int]") -> "Array":
        rows, nodes = self._by_quantity(row), self._nodes
        filled = [
            imputer.fill(
                rows[q], [each % nodes for each in due if each // nodes == q], rows[:q] + rows[q + 1 :]
            )
            for q, imputer in enumerate(self._imputers)
        ]
        return np.concatenate(tuple(filled))

    def keep(self, row: "Array", filled: "Array") -> None:
        for imputer, values in zip(self._imputers, self._by_quantity(filled)):
            imputer.keep(values)

    def _by_quantity(self, row: "Array") -> "list[Array]":
        return [row[start : start + self._nodes].copy() for start in range(0, len(row), self._nodes)]
