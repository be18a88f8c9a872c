"""The default method with parameters, which may be changed between any two events."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernel import Kernel
from ..portable.gamma import Gamma
from ..portable.parameters import MAX_BYTES, BadParameters, Parameters
from ..records import Flag
from ..screen.kinds import Kind
from .priming import Priming, forget
from .traces import Traces

METHODS = ("auto", "gamma-plstm")


class Lesson:
    """Parameters that have passed every check."""

    def __init__(self, data: bytes) -> None:
        self.parameters = parameters = Parameters(data)
        if parameters.method not in METHODS:
            raise BadParameters(f"they are for the method {parameters.method!r:.40}, which is not known")
        self.version: int = parameters.version
        self.priming = Priming(parameters)
        self.gamma = Gamma(parameters) if parameters.method == "gamma-plstm" else None

    @staticmethod
    def read(path: str | Path) -> "Lesson":
        with open(path, "rb") as file:
            return Lesson(file.read(MAX_BYTES + 1))


def check_method(method: str, lesson: Lesson | None) -> None:
    """`auto` goes with any parameters. Another method must be theirs."""
    if method not in METHODS:
        raise ValueError(f"the method {method} takes no parameters")
    if method != "auto" and not (lesson and lesson.parameters.method == method):
        raise ValueError(f"{method} needs parameters from: edge-host train --method {method}")


class TaughtKernel(Kernel):
    """A series takes its parameters once it shows their period. Any other is left to the default method."""

    def __init__(self, lesson: Lesson | None, capacity: int = 64) -> None:
        super().__init__("auto", None, capacity)
        self.names: dict[int, tuple[str, str]] = {}
        self.lesson = lesson
        self.rows: dict[int, int] = {}
        """For each series that has parameters, its row in them."""
        self._numbers: dict[int, int] = {}  # the other way round
        self._waiting: dict[int, int] = {}  # rows of those that have yet to show the period

    def teach(self, lesson: Lesson | None) -> Iterator[None]:
        """Takes new parameters, or none, a series at each step. Events may come between the steps."""
        taught, self.lesson, self.rows, self._numbers, self._waiting = self.rows, lesson, {}, {}, {}
        for series in self.names:
            self._expect(series)
        if taught:
            self.view("pool")[...] = np.zeros((), self.view("pool").dtype)
        for series in taught.keys() - self._waiting.keys():
            forget(self, series)
        for series in list(self._waiting):
            yield
            self._prime_if_due(series, float(self.view("series")["period"][series]))
        for row in list(self._numbers):
            yield
            if row in self._numbers:
                self._link(row)

    def add(self, node: str, quantity: str, kind: Kind | None = None) -> int:
        series = super().add(node, quantity, kind)
        self.names[series] = node, quantity
        self._expect(series)
        return series

    def retire(self, series: int) -> None:
        super().retire(series)
        del self.names[series]
        self._waiting.pop(series, None)
        self._numbers.pop(self.rows.pop(series, -1), None)

    def set_period(self, series: int, period_s: float) -> None:
        super().set_period(series, period_s)
        if series in self._waiting and self._prime_if_due(series, period_s) and self.lesson:
            row = self.rows[series]
            for each in self._numbers.keys() & {row, *self.lesson.priming.followers[row]}:
                self._link(each)

    def fill(self, series: list[int], time: float) -> list[tuple[int, float, float, float]]:
        answers = super().fill(series, time)
        if self.lesson and self.lesson.gamma:
            places = [place for place, answer in enumerate(answers) if answer[0] == Flag.FILLED]
            for place, estimate in self._by_gamma(
                self.lesson.gamma, [series[place] for place in places], time
            ):
                answers[places[place]] = Flag.FILLED, *estimate
        return answers

    def run(
        self, period_s: float, first: int, epochs: int, longest: float, arrays: Sequence[NDArray[Any]]
    ) -> None:
        if not (self.lesson and self.lesson.gamma):
            super().run(period_s, first, epochs, longest, arrays)
            return
        for epoch, rows in enumerate(zip(*(each.reshape(epochs, -1) for each in arrays), strict=True), first):
            super().run(period_s, epoch, 1, longest, rows)
            _, value, flag, low, high = rows
            due = np.flatnonzero(flag == Flag.FILLED).tolist()
            for place, estimate in self._by_gamma(self.lesson.gamma, due, epoch * period_s):
                value[due[place]], low[due[place]], high[due[place]] = estimate

    def _expect(self, series: int) -> None:
        if self.lesson and self.names[series] in self.lesson.parameters.rows:
            self._waiting[series] = self.lesson.parameters.rows[self.names[series]]

    def _has_its_period(self, row: int, period_s: float) -> bool:
        return bool(self.lesson and self.lesson.parameters.suits(row, period_s))

    def _prime_if_due(self, series: int, period_s: float) -> bool:
        if not (
            self.lesson and series in self._waiting and self._has_its_period(self._waiting[series], period_s)
        ):
            return False
        if not self.rows:
            self.lesson.priming.prime_pool(self)
        row = self.rows[series] = self._waiting.pop(series)
        self._numbers[row] = series
        self.lesson.priming.prime(self, series, row)
        return True

    def _link(self, row: int) -> None:
        assert self.lesson
        self.lesson.priming.link(self, row, self._numbers)

    @np.errstate(all="ignore")
    def _by_gamma(
        self, gamma: Gamma, due: list[int], time: float
    ) -> list[tuple[int, tuple[float, float, float]]]:
        """Value, low and high, by place in `due`. A series that is broken, or long gone, is left as it is."""
        state = self.view("series")
        places = [
            place
            for place, series in enumerate(due)
            if series in self.rows
            and self._has_its_period(self.rows[series], state["period"][series])
            and state["screen"]["suspects"][series] < 2
        ]
        if not places:
            return []
        numbers = [due[place] for place in places]
        rows = [self.rows[series] for series in numbers]
        teams = np.array([[self._numbers.get(each, -1) for each in gamma.team[row]] for row in rows])
        traces, periods = Traces(self.view("models"), teams), state["period"][numbers, None]
        gaps = traces.at(time + 0 * periods)[1][:, 0]
        changes, margins = gamma.fill(rows, gaps, lambda back: traces.at(time - back * periods))
        values = state["measured_value"][numbers] + changes
        return [
            (place, self.confine(series, value, margin))
            for place, series, value, margin, gap in zip(
                places, numbers, values.tolist(), margins.tolist(), gaps, strict=True
            )
            if gap > 0 and np.isfinite(value + margin)
        ]
