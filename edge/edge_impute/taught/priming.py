"""What `auto` has learned, out of one kernel and into another. A series' own past is not part of it."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernel import Kernel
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
_UNTIL_CHOICE = 256  # readings; by then its own history can tell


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
        count, self._arrays = len(parameters.rows), {}
        blank = dict(learned(Kernel(capacity=1)))
        places = blank["models.neighbour"].shape[1]
        bounds = (
            _BOUNDS
            | dict.fromkeys(_NEVER_NEGATIVE, (0, LARGEST))
            | {"count": (0, places), "neighbour": (0, count - 1)}
        )
        for name, example in blank.items():
            part, path = name.split(".", 1)
            rows = count if part == "models" else 1
            self._arrays[name] = parameters.array(name, rows, example.shape[1], *bounds.get(path, ()))
        self._neighbours = [
            [int(each) for each in row[: int(used)]]
            for row, (used,) in zip(
                self._arrays["models.neighbour"].tolist(), self._arrays["models.count"].tolist(), strict=True
            )
        ]
        self.followers: list[list[int]] = [[] for _ in range(count)]
        """For each series, those that have it as a neighbour."""
        for row, neighbours in enumerate(self._neighbours):
            for each in neighbours:
                self.followers[each].append(row)

    def prime_pool(self, kernel: Kernel) -> None:
        for path in _POOLED:
            _field(kernel.view("pool"), path).flat[:] = self._arrays[f"pool.{path}"]

    def prime(self, kernel: Kernel, series: int, row: int) -> None:
        """All but its neighbours. A series that is running keeps its own unit."""
        model = kernel.view("models")[series : series + 1]
        model["unit"] = model["unit"][0] or self._arrays["models.unit"][row, 0]
        for path in set(_OWN) - {"unit", "count", "neighbour", "affinity", "covariance.of"}:
            factor = self._factor(model["unit"], [row]) if path in _IN_ITS_UNIT else 1
            _field(model, path).flat[:] = (self._arrays[f"models.{path}"][row] * factor).clip(
                -LARGEST, LARGEST
            )
        model["lead"] = 0

    def link(self, kernel: Kernel, row: int, primed: Mapping[int, int]) -> None:
        """Gives a series those of its neighbours that are there. `primed` has their numbers, by row."""
        models, listed = kernel.view("models"), self._neighbours[row]
        places = [place for place, each in enumerate(listed) if each in primed and each != row]
        places.sort(key=lambda place: primed[listed[place]])  # as the kernel has them
        rows = [row, *(listed[place] for place in places)]
        numbers, model = [primed[each] for each in rows], models[primed[row]]
        model["count"], model["until_choice"] = len(places), _UNTIL_CHOICE
        model["chosen"] = np.inf  # or it would choose anew, on no history, along with the first stranger
        model["neighbour"][: len(places)] = numbers[1:]
        model["affinity"][: len(places)] = self._arrays["models.affinity"][row, places]

        # A covariance is a lower triangle, row after row, with the series itself first.
        stored, factor = (
            np.array([0, *(place + 1 for place in places)]),
            self._factor(models["unit"][numbers], rows),
        )
        a, b = np.tril_indices(len(rows))
        later, earlier = np.maximum(stored[a], stored[b]), np.minimum(stored[a], stored[b])
        covariances = model["covariance"]
        pairs = self._arrays["models.covariance.of"][row].reshape(covariances["of"].shape[1:])
        covariances["of"] = 0
        covariances["of"][:, : len(a)] = (
            pairs[later * (later + 1) // 2 + earlier] * (factor[a] * factor[b])[:, None]
        ).clip(-LARGEST, LARGEST)
        covariances["samples"], covariances["age"] = covariances["samples"][0], 0

    def _factor(self, units: Array, rows: list[int]) -> Array:
        return np.asarray(self._arrays["models.unit"][rows, 0] / np.maximum(units, 1e-30))


def forget(kernel: Kernel, series: int) -> None:
    """A series goes back to knowing nothing, but keeps its past to learn from."""
    model = kernel.view("models")[series : series + 1]
    for name in (
        "count",
        "until_choice",
        "fit",
        "covariance",
        "error",
        "reach",
        "cycle",
        "cycle_updates",
        "lead",
    ):
        model[name] = np.zeros((), model.dtype[name].base)
    model["readings"] = 0
