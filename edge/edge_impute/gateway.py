"""Packets in, records out: screen, schedule and imputer joined up. It does no I/O and reads no clock."""

import math
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from operator import attrgetter

from .kernel import Kernel, Locations
from .records import Flag, Packet, Record
from .roster import UNFILLED, Roster
from .schedule.clock import Clock
from .schedule.deadlines import Gap, Schedule, Series
from .screen.repeats import Repeats

_SWEEP_EVERY_S = 6 * 3600.0
_ALARM_EVERY_S = 60.0  # of real time, so a replay says it once
_MAX_NOTICES = 32
_NONE: dict[str, Series] = {}

# These run for every reading, where looking up an enum member or calling `Record(...)` shows.
_MEASURED, _FILLED = Flag.MEASURED, Flag.FILLED
_record: Callable[[tuple[object, ...]], Record] = partial(tuple.__new__, Record)
_by_number = attrgetter("number")


class Gateway:
    """Each method that yields records must be run to its end before the next is called.

    `live` says that arrival times mean something: not so for a file. `report` gets one-line notices.
    """

    def __init__(
        self,
        method: str = "auto",
        period_s: float | None = None,
        max_gap_s: float | None = None,
        locations: Locations | None = None,
        live: bool = True,
        report: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._kernel = Kernel(method, locations)
        self._schedule = Schedule(max_gap_s)
        self._clock = Clock()
        self._repeats = Repeats()
        self._period_s, self._live, self._report = period_s, live, report
        self.roster = Roster(self._kernel, period_s, self._notice)
        self._monotonic_s = self._wall_s = 0.0
        self._next_sweep = self._heard = self._next_alarm = -math.inf
        self._silent = False
        self._noticed: set[str] = set()
        self.flags = [0] * len(Flag)
        """Records so far, by flag."""

    @property
    def repeats(self) -> int:
        return self._repeats.count

    def receive(
        self, packets: Iterable[Packet], monotonic_s: float = 0.0, wall_s: float = 0.0
    ) -> Iterator[Record]:
        """Takes packets that arrived together."""
        self._set_time(monotonic_s, wall_s)
        nodes, schedule, clock = self.roster.nodes, self._schedule, self._clock
        for packet in packets:
            known = nodes.get(packet.node, _NONE)
            first: str | None = next(iter(packet.readings))
            if not packet.readings.keys() <= known.keys():
                self.roster.enlist(packet.node, packet.readings)
                known = nodes.get(packet.node, _NONE)
                # The roster's limit bounds the other tables too, as they hold only what it holds.
                first = next(filter(known.__contains__, packet.readings), None)
            timeless = packet.time is None and not self._live
            if timeless:
                self._notice(
                    "the file has no time stamps, so no gaps can be found; readings get today's time"
                )
            if first is None or (timeless and packet.sequence is None):
                yield from self._measured(packet)
                continue
            for fresh in self._repeats.screen(packet, first, monotonic_s):
                for time, delay, placed in () if timeless else clock.place(fresh):
                    horizon = time if time < clock.now else clock.now
                    if schedule.is_overdue(horizon):
                        yield from self._fill(schedule.overdue(horizon))
                    yield from self._account_for(time, delay, placed)
                yield from self._measured(fresh)

    def wait(self, monotonic_s: float, wall_s: float) -> Iterator[Record]:
        """Tells the gateway that nothing more has arrived by now."""
        self._set_time(monotonic_s, wall_s)
        yield from self._fill(self._schedule.overdue(self._clock.now))

    def patience_s(self) -> float:
        """How long `wait` has nothing to do."""
        left = self._schedule.next_deadline() - self._clock.now
        return math.inf if math.isnan(left) else left

    def finish(self, input_ended: bool) -> Iterator[Record]:
        """Lets go of what was held back. If the input ended, what was due before its end is lost."""
        for packet in self._repeats.finish(self._monotonic_s):
            yield from self._measured(packet)
        if input_ended:
            for placed in self._clock.finish():
                yield from self._account_for(*placed)
            yield from self._fill(self._schedule.until(self._clock.end(), list(self.roster)))

    def _set_time(self, monotonic_s: float, wall_s: float) -> None:
        self._monotonic_s, self._wall_s = monotonic_s, wall_s
        self._clock.tick(monotonic_s, wall_s)

    def _measured(self, packet: Packet) -> list[Record]:
        node, time = packet.node, packet.time
        if time is None:
            time = round(self._wall_s - packet.age_s, 3)
        records = []
        for quantity, value in packet.readings.items():
            if type(value) is not str:
                records.append(_record((time, node, quantity, value, _MEASURED, None, None, None)))
        self.flags[_MEASURED] += len(records)
        return records

    def _account_for(self, time: float, delay: float, packet: Packet) -> Iterator[Record]:
        """Tells the schedule and the imputer of each reading, and yields the fills that this brings."""
        schedule, kernel = self._schedule, self._kernel
        now = self._heard = self._clock.now
        if self._silent:
            self._silent = False
            self._report("packets are arriving again")
        known = self.roster.nodes.get(packet.node, _NONE)
        for quantity, reading in packet.readings.items():
            series = known.get(quantity)
            if series is None:
                continue
            series.heard = now
            if series.number == UNFILLED:
                continue
            rhythm = series.rhythm
            value = math.nan if isinstance(reading, str) else reading
            if time < series.last and schedule.arrive_late(series, time, value):
                self.roster.restart(series)
            if time >= series.last:
                if series.next + series.step / 2 < time or series.resume:
                    yield from self._fill(schedule.skipped(series, time))
                period, irregular = rhythm.period, rhythm.irregular
                if packet.period_s and not self._period_s:
                    rhythm.period, rhythm.given = packet.period_s, True
                schedule.arrive(series, time, delay, value)
                if rhythm.period != period:
                    kernel.set_period(series.number, rhythm.period)
                if value is reading:
                    kernel.observe(series.number, time, value)
                if not period and not irregular and rhythm.period:
                    yield from self._fill_missed(series)
            if isinstance(reading, str):
                yield self._in_place_of(series, time, reading)
        if now >= self._next_sweep:
            self._retire_the_dead(now)

    def _fill(self, gaps: Iterable[Gap]) -> Iterator[Record]:
        label = self._clock.label
        for time, flag, batch in gaps:
            self.flags[flag] += len(batch)
            self._note_silence(time, flag, batch[0])
            if flag is _FILLED:
                batch.sort(key=_by_number)
                estimates = self._kernel.fill([series.number for series in batch], time)
                for series, (value, low, high) in zip(batch, estimates, strict=True):
                    node = series.node
                    yield _record((label(node, time), node, series.quantity, value, flag, low, high, None))
                continue
            for series in batch:
                held = series.value if flag is Flag.HELD else None
                yield Record(label(series.node, time), series.node, series.quantity, held, flag)

    def _fill_missed(self, series: Series) -> Iterator[Record]:
        """The neighbours have moved on since these gaps, so they get the last value."""
        for time, since, value in self._schedule.missed_while_learning(series):
            margin = self._kernel.margin(series.number, time - since)
            self.flags[Flag.FILLED] += 1
            time = self._clock.label(series.node, time)
            yield Record(
                time, series.node, series.quantity, value, Flag.FILLED, value - margin, value + margin
            )

    def _in_place_of(self, series: Series, time: float, raw: str) -> Record:
        label = self._clock.label(series.node, time)
        silence = time - series.measured
        if time < series.last or not 0 < silence < math.inf or silence > self._schedule.longest_gap_s(series):
            if time == series.last:
                self._schedule.suspend(series)  # this row has said that the series is out
            record = Record(label, series.node, series.quantity, None, Flag.MISSING, raw=raw)
        elif series.rhythm.irregular:
            record = Record(label, series.node, series.quantity, series.value, Flag.HELD, raw=raw)
        else:
            value, low, high = self._kernel.fill([series.number], time)[0]
            record = Record(label, series.node, series.quantity, value, Flag.FILLED, low, high, raw)
        self.flags[record.flag] += 1
        return record

    def _retire_the_dead(self, now: float) -> None:
        self._next_sweep = now + _SWEEP_EVERY_S
        for series in self.roster.retire_the_dead(now):
            self._repeats.forget(series.node, series.quantity)
            if series.node not in self.roster.nodes:
                self._clock.forget(series.node)

    def _note_silence(self, time: float, flag: Flag, series: Series) -> None:
        quiet_s = time - self._heard
        long = quiet_s > series.step / 2 and (quiet_s > 4.5 * series.step or flag is Flag.MISSING)
        if long and series.rhythm.period and not self._silent and self._monotonic_s >= self._next_alarm:
            self._silent, self._next_alarm = True, self._monotonic_s + _ALARM_EVERY_S
            quiet = timedelta(seconds=math.ceil(quiet_s))
            self._report(f"the whole network has been silent for {quiet}; fills stop at the longest gap")

    def _notice(self, message: str) -> None:
        """Says a thing once."""
        if message not in self._noticed and len(self._noticed) < _MAX_NOTICES:
            self._noticed.add(message)
            self._report(message)
