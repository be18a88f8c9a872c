"""What `auto` has learned, out of one kernel and into another. A series' own past is not part of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernel import Fields, Kernel
from ..portable.parameters import LARGEST, Parameters

Array = NDArray[Any]
_FIT = ("products", "targets", "weights", "loss", "examples")
# The fields of `ei_model` and `ei_pool` that are stored, by their paths.
_OWN = (
    "unit",
    "readings",
    "count",
    "neighbour",
    "affinity",
    "size",
    "error",
    "reach",
    "cycle",
    "cycle_updates",
    *(f"fit.{each}" for each in _FIT),
    "covariance.of",
    "covariance.samples",
)
_POOLED = ("stretch", *(f"fit.{each}" for each in _FIT))
_IN_ITS_UNIT = ("size", "error", "cycle", "fit.loss")
_RESCALED = 1e4  # at the most, or the sums of a series that is now in another unit would overflow
_BOUNDS = {
    "unit": (1e-30, LARGEST),
    "size": (1e-9, LARGEST),
    "readings": (0, 2**30),
    "cycle_updates": (0, 2**20),
    "reach": (-1, 3),
    "stretch": (-1, 3),
    "affinity": (0, 1e3),
}
_NEVER_NEGATIVE = ("error", "fit.loss", "fit.examples", "covariance.samples")
# Those that the kernel's `ei_link` reads, with their names in `ei_lesson`.
_LINKS = {
    "unit": "units",
    "count": "counts",
    "neighbour": "neighbours",
    "affinity": "affinities",
    "covariance.of": "covariances",
}
_PRIMED = ["readings", "size", "error", "reach", "cycle", "cycle_updates", "fit", "lead"]


def _field(records: Array, path: str) -> Array:
    for name in path.split("."):
        records = records[name]
    return records[:, :1] if path.startswith("covariance") else records  # the present one of its copies


def learned(kernel: Kernel) -> Iterator[tuple[str, Array]]:
    """Named arrays with a row for each series, and one row for what all share."""
    for part, paths in (("models", _OWN), ("pool", _POOLED)):
        for path in paths:
            values = _field(kernel.view(part), path)
            yield f"{part}.{path}", values.reshape(len(values), -1)


class Priming:
    """Raises `BadParameters` unless the kernel can safely take every array."""

    def __init__(self, parameters: Parameters) -> None:
        count, blank = len(parameters.rows), Kernel(capacity=1)
        bounds = (
            _BOUNDS
            | dict.fromkeys(_NEVER_NEGATIVE, (0, LARGEST))
            | {"count": (0, blank.view("models")["neighbour"].shape[1]), "neighbour": (0, count - 1)}
        )
        arrays = {}
        for name, example in learned(blank):
            part, path = name.split(".", 1)
            rows = count if part == "models" else 1
            arrays[name] = parameters.array(name, rows, example.shape[1], *bounds.get(path, ()))
        self._pool = {path: arrays[f"pool.{path}"] for path in _POOLED}
        self._units = arrays["models.unit"][:, 0].tolist()
        self.fields: Fields = {name: arrays[f"models.{path}"] for path, name in _LINKS.items()}
        self._samples = arrays["models.covariance.samples"]
        # Shaped as in a model, so that one assignment primes a series.
        self._rows = np.zeros(count, [(name, blank.view("models").dtype[name]) for name in _PRIMED])
        for path in (path for path in _OWN if path.partition(".")[0] in _PRIMED):
            _field(self._rows, path).flat[:] = arrays[f"models.{path}"]
        self.followers: list[list[int]] = [[] for _ in range(count)]
        """For each series, those that have it as a neighbour."""
        for row, (used,) in enumerate(arrays["models.count"].tolist()):
            for each in arrays["models.neighbour"][row, : int(used)].tolist():
                self.followers[int(each)].append(row)

    def prime_pool(self, kernel: Kernel) -> None:
        for path, values in self._pool.items():
            _field(kernel.view("pool"), path).flat[:] = values

    def prime(self, kernel: Kernel, series: int, row: int) -> None:
        """All but its neighbours. A series that is running keeps its own unit."""
        model = kernel.view("models")[series : series + 1]
        unit = float(model["unit"][0])
        model[_PRIMED], model["unit"] = self._rows[row], unit or self._units[row]
        model["covariance"]["samples"] = self._samples[row]
        for path in _IN_ITS_UNIT if unit else ():
            _field(model, path)[...] *= min(max(self._units[row] / unit, 1 / _RESCALED), _RESCALED)


def forget(kernel: Kernel, series: list[int]) -> None:
    """These go back to knowing nothing, but keep their past to learn from."""
    models = kernel.view("models")
    for name in {*_PRIMED, "count", "until_choice", "covariance"} - {"size"}:
        models[name][series] = np.zeros((), models.dtype[name].base)
