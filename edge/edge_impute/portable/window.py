"""The methods that treat the last few epochs as a table, and what a node needs to run one."""

from . import lknni, pca_mean
from .arrays import np
from .gaps import Gaps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arrays import Array

EPOCHS = 16  # as many as the kernel keeps

# Each takes two windows, with a row for each series and the newest epoch first: the values with earlier
# fills, and the measured ones alone. NaN is a gap. It returns a fill for the newest epoch of each series in
# `due`, which ascends. One that is not finite leaves the last value standing.
METHODS = {"lknni": lknni.fill_newest, "pca-mean": pca_mean.fill_newest}


class Window:
    """One of `METHODS` on a regular grid. A series is filled for `longest` epochs after a reading."""

    def __init__(self, method: str, count: int, longest: float) -> None:
        self._method, self._gaps = METHODS[method], Gaps(count, longest)
        self._values, self._measured = np.full((count, EPOCHS), np.nan), np.full((count, EPOCHS), np.nan)

    def step(self, row: "Array") -> "Array":
        """A copy of `row` with its gaps filled, as far as they may be."""
        for window in (self._values, self._measured):
            window[:, 1:] = window[:, :-1].copy()
            window[:, 0] = row
        due = self._gaps.due(row)
        for series, fill in zip(due, self._method(self._values, self._measured, due) if due else ()):
            self._values[series, 0] = fill if abs(fill) < np.inf else self._values[series, 1]
        return self._values[:, 0].copy()
