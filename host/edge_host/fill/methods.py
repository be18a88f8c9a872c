"""The methods by name, each as a function from a grid to the estimates for its wanted cells."""

from collections.abc import Callable
from functools import partial

import numpy as np

import edge_host
from edge_impute import StreamImputer
from edge_impute.taught.rehearsal import LEAST_EXAMPLES, pretend

from . import plain
from .cells import Settings
from .grid import Floats, Gaps, Grid, bridged
from .intervals import Calibration, usual_departures

Method = Callable[[Grid, Settings], Floats | None]
"""None, or NaN for some cells, leaves them to the straight line."""


def _auto(grid: Grid, settings: Settings) -> Floats | None:
    from .auto import auto  # SciPy is slow to import

    return auto(grid, settings.effort)


def _alone(name: str, grid: Grid, settings: Settings) -> Floats:
    steps = np.arange(grid.values.shape[1], dtype=float)
    rows = zip(grid.values, grid.known, grid.wanted, strict=True)
    return np.hstack(
        [plain.METHODS[name](steps[known], row[known], steps[wanted]) for row, known, wanted in rows]
    )


def _ni(grid: Grid, settings: Settings) -> Floats:
    names = [f"{node}/{quantity.replace('/', ' ')}" for node, quantity in grid.names]
    located = {node: at for node, at in (settings.locations or {}).items() if node in dict(grid.names)}
    return StreamImputer(names, grid.step_s, "ni", np.inf, located).run(grid.values.T).value.T


def _table(estimator: str, grid: Grid, settings: Settings) -> Floats:
    filled: Floats = getattr(edge_host, estimator)().fit_transform(grid.values.T).T
    return filled


def _with_intervals(
    complete: Callable[[Grid, Settings], Floats], grid: Grid, settings: Settings
) -> Floats | None:
    """For a method that gives values only."""
    rehearsal = grid.hiding(pretend(grid.known, grid.wanted, np.random.default_rng(0)))
    errors = np.abs(complete(rehearsal, settings) - grid.values)[rehearsal.wanted]
    answered = np.isfinite(errors)
    if answered.sum() < LEAST_EXAMPLES:
        return None
    lines = bridged((grid.values - np.nanmean(grid.values, axis=1, keepdims=True)).astype(np.float32))
    tried, real = (Gaps(each.known, each.wanted) for each in (rehearsal, grid))
    ratios = (errors / usual_departures(lines, tried)).astype(np.float32)
    calibration = Calibration(ratios[answered], tried.series[answered], tried.depth[answered], len(lines))
    value = complete(grid, settings)[grid.wanted]
    margin = usual_departures(lines, real) * calibration.margins(real.series, real.depth)
    return np.array([value, value - margin, value + margin])


def _gamma_plstm(grid: Grid, settings: Settings) -> Floats | None:
    from ..learn.recurrent import both_ways  # JAX is slow to import

    complete = both_ways(grid)
    return _with_intervals(lambda given, _: complete(given), grid, settings) if complete else None


METHODS: dict[str, Method] = {
    "auto": _auto,
    **{name: partial(_alone, name) for name in plain.METHODS},
    "ni": partial(_with_intervals, _ni),
    "lknni": partial(_with_intervals, partial(_table, "LKNNImputer")),
    "pca-mean": partial(_with_intervals, partial(_table, "PCAMeanImputer")),
    "gamma-plstm": _gamma_plstm,
}
