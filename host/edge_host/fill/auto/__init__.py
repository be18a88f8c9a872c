"""The default method: kriging, and a blend of it with other clues that is learned on pretended gaps."""

from typing import NamedTuple

import numpy as np

from edge_impute.taught.rehearsal import LEAST_EXAMPLES, pretend

from ..grid import Floats, Grid
from .blend import Blend
from .clues import Clues, Detective
from .scales import Scale


class _Effort(NamedTuple):
    rehearsals: int
    """At most. They end once there are so many examples, in so many gaps."""
    examples: int
    gaps: int
    trees: int
    looks: int
    """At the real gaps. Kriging learns by chance draws, so the mean of several is a little better."""
    lessons: int
    """For the neural network."""


_EFFORTS = {"normal": _Effort(6, 35_000, 400, 40, 1, 0), "high": _Effort(80, 2_000_000, 0, 300, 4, 6000)}
_MOST_EXAMPLES = 500_000  # that are kept for the blend
_STRETCHES = 60  # of time, of which every fifth is kept for checks
_FIRST_ROUNDS, _ROUNDS = 4, 2


def auto(grid: Grid, effort_name: str) -> Floats | None:
    effort, rng, scale = _EFFORTS[effort_name], np.random.default_rng(0), Scale(grid.values)
    values, detective = scale.standard(grid.values), Detective(grid, np.random.default_rng(1))
    count, steps = values.shape
    unseen = np.arange(steps) * _STRETCHES // steps % 5 == 2

    parts, rehearsals, examples, gaps = list[Clues](), [], 0, 0
    for rehearsal in range(effort.rehearsals):
        if examples >= effort.examples and gaps >= effort.gaps:
            break
        hidden = pretend(grid.known, grid.wanted, rng)
        rounds = _ROUNDS if rehearsal else _FIRST_ROUNDS
        clues, kriged = detective.clues(np.where(hidden, np.nan, values), hidden, rounds)
        parts += [clues] * (examples < _MOST_EXAMPLES)
        rehearsals += [(kriged, hidden)] * bool(effort.lessons)
        examples += len(clues.step)
        gaps += int((hidden[:, 1:] > hidden[:, :-1]).any(axis=0).sum())  # those that start together are one
    if examples < LEAST_EXAMPLES:
        return None
    tried = Clues.joined(parts)
    blend = Blend(tried, values[tried.series, tried.step], unseen[tried.step], count, effort.trees)

    looks = [detective.clues(values, grid.wanted, _ROUNDS) for _ in range(effort.looks)]
    estimates = np.mean([blend.estimates(clues) for clues, _ in looks], axis=0)
    if effort.lessons:
        from .neural import Refiner  # JAX is slow to import

        refiner = Refiner(grid, values, rehearsals, unseen, effort.lessons, rng)
        refiner.weigh_against([blend.estimates(each)[0] for each in parts])
        estimates += refiner.correction(np.mean([kriged for _, kriged in looks], axis=0), estimates[0])
    return scale.original(estimates, looks[0][0].series)
