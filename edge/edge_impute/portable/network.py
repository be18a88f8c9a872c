"""A whole network on a regular grid: one imputer for each quantity."""

from .gaps import Gaps
from .ni import NI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arrays import Array


class Network:
    """NI over epochs shaped (quantities, nodes). A series is filled for `longest` epochs after a reading."""

    def __init__(self, quantities: int, nodes: int, longest: float, locations: "Array | None" = None) -> None:
        self._imputers = [NI(nodes, locations) for _ in range(quantities)]
        self._gaps = [Gaps(nodes, longest) for _ in range(quantities)]

    def step(self, epoch: "Array") -> "Array":
        """A copy of `epoch` with its gaps filled, as far as they may be."""
        rows = [epoch[q].copy() for q in range(len(self._imputers))]
        filled = epoch.copy()
        for q, (imputer, gaps) in enumerate(zip(self._imputers, self._gaps)):
            filled[q] = imputer.step(rows[q], gaps.due(rows[q]), rows[:q] + rows[q + 1 :])
        return filled
