"""The recent past of some series, as `auto` keeps it in the kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Traces:
    """`numbers` are the kernel's, in any shape; -1 stands for a series that is not there."""

    def __init__(self, models: NDArray[Any], numbers: NDArray[np.intp]) -> None:
        self._numbers, self._trace = numbers, models["trace"]
        self._length = models["length"][numbers] * (numbers >= 0)
        self._newest, self._time, self._rate, self._origin, self._unit = (
            models[each][numbers] for each in ("newest", "time", "rate", "origin", "unit")
        )

    def at(self, time: Floats) -> tuple[Floats, Floats]:
        """Each series' last reading by then, and its age in periods. Both are NaN if it is not kept."""
        back = np.floor((self._time - time) * self._rate + 0.5)
        kept = back.clip(0, self._trace.shape[1]).astype(np.intp)
        reading = kept + self._sample("age", kept).astype(np.intp)
        unknown = np.where(reading < self._length, 0.0, np.nan)
        return self._origin + self._unit * self._sample("value", reading) + unknown, reading - back + unknown

    def _sample(self, field: str, back: NDArray[np.intp]) -> NDArray[np.float32]:
        return np.asarray(self._trace[field][self._numbers, (self._newest - back) % self._trace.shape[1]])
