"""Pretended gaps: a grid's own, moved to places where the truth is known."""

import numpy as np

from .grid import Mask

SHARE = 0.15  # of the readings; with more, the pretended gaps would be harder than the real ones
LEAST_EXAMPLES = 20  # hidden readings; from fewer, nothing can be learned
_MOST_SHIFTS = 400


def pretend(known: Mask, gaps: Mask, rng: np.random.Generator) -> Mask:
    """Readings to hide. Gaps that start together move together, as when a node or the base station fails."""
    count, steps = known.shape
    edges = np.diff(gaps.astype(np.int8), axis=1, prepend=0, append=0)
    series, start = np.nonzero(edges > 0)
    if not len(series):
        return np.zeros_like(known)
    length = np.minimum(np.nonzero(edges < 0)[1] - start, max(steps // 6, 1))
    rates = np.bincount(series, length, count) / steps
    readings = known.sum(axis=1) * (rates > 0)
    copies = min(SHARE * readings.sum() / max(rates @ readings, 1e-9), max(1, 2 * SHARE / rates.max()))
    shifts = min(int(4 * copies) + 1, _MOST_SHIFTS) if copies > 0.5 else 1

    _, event = np.unique(start, return_inverse=True)
    shift, gap = np.nonzero((rng.random((shifts, event.max() + 1)) < copies / shifts)[:, event])
    first = (start[gap] + rng.integers(0, steps, shifts)[shift]) % steps
    marks = np.zeros((count, steps + 1), np.int32)
    np.add.at(marks, (series[gap], first), 1)
    np.add.at(marks, (series[gap], np.minimum(first + length[gap], steps)), -1)
    hidden: Mask = (marks.cumsum(axis=1)[:, :-1] > 0) & known
    hidden[(known & ~hidden).sum(axis=1) < 2] = False
    return hidden
