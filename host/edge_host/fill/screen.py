"""The gateway's rules on values, run by its own kernel, and what hindsight adds to them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_impute.kernel import Kernel
from edge_impute.records import LONE_QUANTITY, Flag
from edge_impute.screen.kinds import UNKNOWN, Kind, kind_of

from .grid import Floats, Mask
from .rhythm import runs

Flags = NDArray[np.uint8]
_CHUNK = 1 << 18  # cells
_PROOF = 3  # readings: the kernel doubts a real step for so long


def kind_by_name(node: str, quantity: str) -> Kind:
    """A column `temperature`, or an entity `sensor.attic_humidity`, has the quantity in the node's name."""
    kind = kind_of(quantity)
    return kind_of(node) if kind is UNKNOWN and quantity.lower() in (LONE_QUANTITY, "state") else kind


class Screen:
    """Under `last`, it knows error codes and ranges; under `auto`, spikes, runaways and stuck sensors too."""

    def __init__(self, method: str, names: list[tuple[str, str]], step_s: float) -> None:
        self._kernel, self._step_s = Kernel(method, capacity=len(names)), step_s
        for place, (node, quantity) in enumerate(names):
            series = self._kernel.add(node, f"{place}", kind_by_name(node, quantity))
            self._kernel.set_period(series, step_s)

    def flags(self, values: Floats) -> Flags:
        """Of series by steps: measured, suspect, or missing for a gap or an error code."""
        flags = np.empty(values.shape[::-1], np.uint8)
        steps = max(_CHUNK // len(values), 1)
        for first in range(0, len(flags), steps):
            rows = np.ascontiguousarray(values[:, first : first + steps].T)
            value, low, high = np.empty((3, *rows.shape))
            self._kernel.run(self._step_s, first, len(rows), 0, (rows, value, flags[first:], low, high))
        return flags.T

    def stand_in(self) -> int:
        return self._kernel.stand_in(0)

    def is_code(self, value: float) -> bool:
        return self._kernel.is_code(0, value)

    def memory(self) -> Any:
        """What `confined` needs to know of the first series."""
        return self._kernel.view("series")["screen"][0].copy()


def confined(memory: Any, estimates: Floats) -> Floats:
    """Values, lows and highs within a series' physical range."""
    kernel = Kernel("last", capacity=1)
    series = kernel.add("", "")
    kernel.view("series")["screen"][series] = memory
    return kernel.confine_all(series, estimates)


def stray_codes(name: tuple[str, str], values: Floats) -> Mask:
    """Live, a jumpy series may seem to have reached -200. Here it shows that nothing else came near."""
    unacquainted, codes = Screen("last", [name], 1), np.zeros(len(values), bool)
    for extreme in (values.min(), values.max()):
        others = values[values != extreme]
        if len(others) and unacquainted.is_code(extreme):
            apart = np.abs(others - extreme).min()
            codes |= (values == extreme) & (apart > 0.5 * abs(extreme)) & (others.min() > -100)
    return codes


def reconsidered(values: Floats, suspect: Mask, kind: Kind) -> Mask:
    """A step that lasted was real from its start, and a fault began before it could be seen."""
    if not suspect.any() or suspect.all():
        return suspect
    suspect = suspect.copy()
    starts, ends = runs(suspect)
    brief = (starts > 0) & (ends < len(values)) & (ends - starts <= _PROOF)
    starts, ends = starts[brief], ends[brief]
    last, after = values[ends - 1], values[ends]
    lasted = np.abs(after - last) < np.abs(after - values[starts - 1])
    for offset in range(_PROOF):
        at = np.minimum(starts + offset, ends - 1)[lasted]
        suspect[at] = (values[at] < kind.floor) | (values[at] > kind.ceiling)

    low, high = np.quantile(values[~suspect], [0.1, 0.9])
    wild = suspect | (values > high + 1.5 * (high - low)) | (values < low - 1.5 * (high - low))
    frozen = np.append(False, values[1:] == values[:-1])
    return suspect | _touched(wild, suspect) | _touched(frozen, suspect)


def _touched(mask: Mask, suspect: Mask) -> Mask:
    """The stretches of `mask` that hold more suspects than a step would."""
    stretch = np.cumsum(~mask)
    touched: Mask = mask & (np.bincount(stretch, suspect & mask) > _PROOF)[stretch]
    return touched


def flags_alone(screen: Screen, name: tuple[str, str], values: Floats) -> Flags:
    """Of one series' readings, in order."""
    flags = screen.flags(np.where(stray_codes(name, values), np.nan, values)[None])[0]
    real = flags != Flag.MISSING
    flags[real] = reconsidered(values[real], flags[real] == Flag.SUSPECT, kind_by_name(*name))
    return np.asarray(flags)
