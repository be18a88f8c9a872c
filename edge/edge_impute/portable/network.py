"""A whole network on a regular grid: one imputer for each quantity."""

from .arrays import np
from .ni import NI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arrays import Array


class Network:
    """NI over epochs shaped (quantities, nodes). A series is filled for `longest` epochs after a reading."""

    def __init__(self, quantities: int, nodes: int, longest: float, locations: "Array | None" = None) -> None:
        self._imputers = [NI(nodes, locations) for _ in range(quantities)]
        self._left = [[0.0] * nodes for _ in range(quantities)]
        self._longest = longest

    def step(self, epoch: "Array") -> "Array":
        """A copy of `epoch` with its gaps filled, as far as they may be."""
        rows = [epoch[q].copy() for q in range(len(self._imputers))]
        filled = epoch.copy()
        for q, (imputer, left) in enumerate(zip(self._imputers, self._left)):
            due = []
            for node, measured in enumerate(np.isfinite(rows[q])):
                left[node] = self._longest if measured else left[node] - 1
                if not measured and left[node] >= 0:
                    due.append(node)
            filled[q] = imputer.step(rows[q], due, rows[:q] + rows[q + 1 :])
        return filled
