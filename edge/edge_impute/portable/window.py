"""The methods that treat the last few epochs as a table, and what a node needs to run one."""

from . import lknni, pca_mean
from .arrays import np
from .imputer import Imputer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arrays import Array

EPOCHS = 16  # as many as the kernel keeps

# Each takes two windows, with a row for each series and the newest epoch first: the values with earlier
# fills, and the measured ones alone. NaN is a gap. It returns a fill for the newest epoch of each series in
# `due`, which ascends. One that is not finite leaves the last value standing.
METHODS = {"lknni": lknni.fill_newest, "pca-mean": pca_mean.fill_newest}


class Window(Imputer):
    """One of `METHODS` on a regular grid."""

    def __init__(self, method: str, count: int, longest: float) -> None:
        super().__init__(count, longest)
        self._method = METHODS[method]
        self._values, self._measured = np.full((count, EPOCHS), np.nan), np.full((count, EPOCHS), np.nan)

    def fill(self, row: "Array", due: "list[int]") -> "Array":
        filled = row.copy()
        for series, fill in zip(
            due, self._method(_after(self._values, row), _after(self._measured, row), due)
        ):
            filled[series] = fill if abs(fill) < np.inf else self._values[series, 0]
        return filled

    def keep(self, row: "Array", filled: "Array") -> None:
        self._values, self._measured = _after(self._values, filled), _after(self._measured, row)


def _after(window: "Array", row: "Array") -> "Array":
    moved = np.zeros(window.shape)
    moved[:, 0], moved[:, 1:] = row, window[:, :-1]
    return moved
