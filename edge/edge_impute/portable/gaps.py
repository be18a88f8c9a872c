"""Which series of a regular grid are to be filled."""

from .arrays import np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arrays import Array


class Gaps:
    """A series is due for `longest` epochs after a reading."""

    def __init__(self, count: int, longest: float) -> None:
        self._left, self._longest = [0.0] * count, longest

    def due(self, row: "Array") -> "list[int]":
        """Takes the next epoch."""
        left, due = self._left, []
        for series, measured in enumerate(np.isfinite(row)):
            left[series] = self._longest if measured else left[series] - 1
            if not measured and left[series] >= 0:
                due.append(series)
        return due
