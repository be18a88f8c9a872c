"""NI with greedy ordering, as plainly as arrays allow. The C kernel is tested against this file.

It compares every pair of series, so it suits the tens that a cluster head hears. ulab has no `isnan`,
`prod`, `@`, integer-array indexing or dependable `where`, so absence is a mask of zeros and ones.
"""

from .arrays import np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from .arrays import Array

    Sample = tuple[Array, Array]  # the values, with 0 where there is none, and the mask

HISTORY = 10  # s
RADIUS = 50.0  # δd
THRESHOLD = 0.9  # δs
ROUNDING = 1e-9  # smaller differences are ties, as in the kernel


def _sample(values: "Array") -> "Sample":
    zeroed, present = values.copy(), np.isfinite(values) * 1.0
    zeroed[present == 0.0] = 0.0
    return zeroed, present


def _squared_differences(samples: "Sequence[Sample]", count: int) -> "tuple[Array, Array]":
    """For each pair of series, the sum over the samples that both have, and the number of those."""
    total, shared = np.zeros((count, count)), np.zeros((count, count))
    for values, present in samples:
        both = present.reshape((count, 1)) * present
        difference = (values.reshape((count, 1)) - values) * both
        total += difference * difference
        shared += both
    return total, shared


def _similarity(total: "Array", shared: "Array") -> "Array":
    """1 / (1 + h·√total / shared), with h making the largest distance 1; 0 where nothing is shared."""
    distance = np.sqrt(total) / np.maximum(shared, 1.0)
    distance = distance / (np.max(distance) or 1.0)
    distance = distance * (distance >= ROUNDING)
    neighbour = (shared > 0.0) * 1.0 * (distance <= 1 / THRESHOLD - 1 + ROUNDING)
    similarity: Array = neighbour / (distance + 1.0)
    return similarity


def greedy_order(similarity: "Array", doubt: "Array", missing: "Sequence[int]") -> "Iterator[int]":
    """The missing series, best supported first. `doubt` is 1 - w: Π(1 - Sim) over observed neighbours."""
    left = list(missing)
    while left:
        least = min(doubt[i] for i in left)
        chosen = next(i for i in left if doubt[i] * (1 - ROUNDING) <= least)
        left.remove(chosen)
        doubt = doubt * (1.0 - similarity[chosen])
        yield chosen


def weighted_mean(similarity: "Array", values: "Array") -> float:
    """Σ Sim·value / Σ Sim, taken about one of the values so that equal values give exactly that."""
    origin = values[np.argmax(similarity)]
    return float(origin + np.dot(similarity, values - origin) / np.sum(similarity))


class NI:
    """Fills one quantity across `count` nodes. `locations` has a row per node, NaN if unknown."""

    def __init__(self, count: int, locations: "Array | None" = None) -> None:
        self._count = count
        self._history: list[Sample] = []
        self._last = np.zeros(count)
        self._space = np.zeros((count, count))
        if locations is not None:
            axes = [_sample(locations[:, axis].copy()) for axis in range(locations.shape[1])]
            total, shared = _squared_differences(axes, count)
            near = total <= RADIUS * RADIUS
            self._space = _similarity(total * near, shared * near)

    def step(self, row: "Array", due: "Sequence[int]", attributes: "Sequence[Array]" = ()) -> "Array":
        """A copy of `row` with the series in `due` filled.

        `due` ascends, and each has had a reading before. `attributes` are the nodes' other quantities
        as measured in this epoch, one array each.
        """
        filled = row.copy()
        values, present = _sample(row)
        if due:
            similarity = self._space
            for samples in (self._history, [_sample(each) for each in attributes]):
                similarity = np.maximum(similarity, _similarity(*_squared_differences(samples, self._count)))
            doubt = np.ones(self._count)
            for k in range(self._count):
                if present[k]:
                    doubt *= 1.0 - similarity[k]
            for i in greedy_order(similarity, doubt, due):
                weights = similarity[i] * present
                filled[i] = values[i] = weighted_mean(weights, values) if np.any(weights) else self._last[i]
                present[i] = 1.0
        self._last = values + (1.0 - present) * self._last
        self._history.append((values, present))
        del self._history[:-HISTORY]
        return filled
