"""Which of a series' empty cells are gaps, which rows are absent, and which gaps are too long."""

from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from edge_impute.records import Flag

from .cells import ADDED, CELL, IDLE, SECOND, Cells, Settings, Times, is_reading
from .grid import Indices, Mask
from .rhythm import Rhythm

TOO_LONG = "in gaps over the longest to fill (--max-gap)"
TOO_EARLY = "before their series began"
TOO_MANY = "in gaps that would dwarf the readings"
_MOST_ADDED = 50  # for each reading, so that a stray stamp or a burst of samples can't blow a file up
_HOUR = 3600 * SECOND
_ZONES = (
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "America/New_York",
    "Australia/Sydney",
    "Pacific/Auckland",
)


def with_gaps(
    cells: Cells, rhythm: Rhythm, extent: tuple[int, int], settings: Settings
) -> tuple[Cells, Counter[str]]:
    """Flags the gaps to fill as filled and the rest as missing, and counts the rest by reason.

    Empty cells come flagged as idle, and failed reads as missing. Of a gap that stays empty, only the
    first absent row is added.
    """
    blank = np.flatnonzero(cells["flag"] == IDLE)
    due = _due(cells["time"], blank, rhythm) if settings.add_rows and len(blank) else slice(None)
    cells["flag"][blank[due]] = Flag.MISSING
    times = np.sort(np.append(rhythm.times, cells["time"][blank[due]]), kind="stable")
    readings = cells["time"][is_reading(cells)]
    if settings.add_rows:
        times = _with_edges(times, rhythm, extent, len(readings))
    lost = rhythm.lost_between(times) * settings.add_rows
    if settings.wall_clock:
        _forget_clock_changes(times, lost)

    # A gap lasts from its first lost reading to the next that came, or through to the series' last cell.
    periods = rhythm.period_at(np.append(readings[0], readings))
    periods[periods == 0] = np.median(np.diff(times)) if len(times) > 1 else 0
    ends = np.concatenate([times[:1], readings, times[-1:]])
    lengths = np.diff(ends) - periods * np.r_[0, np.ones(len(readings) - 1), 0]
    limits = (
        np.maximum(24 * _HOUR, 24 * periods) if settings.max_gap_s is None else settings.max_gap_s * SECOND
    )
    fillable = lengths <= limits + periods / 4

    # A series that begins later than its longest gap would explain was not there yet.
    absent = (
        settings.add_rows
        and settings.max_gap_s is None
        and lengths[0] > max(lengths[1:].max(), 6 * periods[0]) + periods[0] / 4
    )
    fillable[0] &= not absent

    gaps = np.flatnonzero(cells["flag"] == Flag.MISSING)
    wanted = fillable[np.searchsorted(readings, cells["time"][gaps], "right")]
    cells["flag"][gaps[wanted]] = Flag.FILLED
    allowed = fillable[np.searchsorted(readings, times[:-1], "right")]
    early = int((cells["time"][gaps] < readings[0]).sum() + lost[times[:-1] < readings[0]].sum()) * bool(
        absent
    )
    left = Counter({TOO_LONG: int((~wanted).sum() + lost[~allowed].sum()) - early, TOO_EARLY: early})
    excess = _excess(lost * allowed, _MOST_ADDED * len(readings) + 10_000)
    left[TOO_MANY] = int(lost[excess].sum())
    allowed &= ~excess
    return _with_added(cells, times, lost, allowed), +left


def _due(times: Times, blank: Indices, rhythm: Rhythm) -> Mask:
    """A slow series in a table of faster ones is empty between its readings, and has lost nothing."""
    at = times[blank]
    periods = rhythm.period_at(at) * (rhythm.late == 1.5)
    off = np.abs(rhythm.times[_nearest(rhythm.times, at)] - at)
    due = (off > periods / 2) & np.append(True, np.diff(at) > 0)
    crowded = (at - times[blank - 1] < 0.7 * periods) & (blank > 0)
    if crowded[due].sum() <= 0.1 * due.sum():  # such as a logger's notes of events, which keep no beat
        return np.asarray(due & ~(crowded & (np.abs(off / np.maximum(periods, 1) % 1 - 0.5) < 0.3)))
    heard = _with_edges(rhythm.times, rhythm, (times[0], times[-1]), None)
    lost = rhythm.lost_between(heard)
    slots = np.concatenate([heard, _slots(heard, lost, np.where(_excess(lost, 2 * len(times)), 0, lost))])
    nearest = _nearest(at, slots)
    on_time = periods == 0
    on_time[nearest[np.abs(at[nearest] - slots) < periods[nearest] / 2]] = True
    return np.asarray(due & on_time)


def _nearest(ordered: Times, times: Times) -> Indices:
    return np.searchsorted(ordered[:-1] + np.diff(ordered) // 2, times)


def _with_edges(times: Times, rhythm: Rhythm, extent: tuple[int, int], readings: int | None) -> Times:
    """Adds the first and last moments at which the series was due within the file, if it was there then.

    It was not, if it began later than its longest gap would explain, or ended sooner than it had run.
    """
    first, last = rhythm.periods[[0, -1]]
    before = int((times[0] - extent[0]) / first + 0.02) if first else 0
    after = int((extent[1] - times[-1]) / last + 0.02) if last else 0
    if readings is not None:
        before *= before <= min(max(rhythm.lost_between(times).max(initial=0), 6), readings)
        after *= after <= readings
    unit = _resolution(times) if before or after else 1
    start, end = times[0] - round(before * first / unit) * unit, times[-1] + round(after * last / unit) * unit
    return np.concatenate(
        [np.full(min(before, 1), max(start, extent[0])), times, np.full(min(after, 1), min(end, extent[1]))]
    )


def _resolution(times: Times) -> int:
    step = np.gcd.reduce(np.diff(times))
    return next(unit for unit in (24 * _HOUR, _HOUR, 60 * SECOND, SECOND, 1000, 1) if step % unit == 0)


def _slots(times: Times, lost: Indices, taken: Indices) -> Times:
    """The first `taken` of the moments that part each interval evenly, no finer than the stamps are."""
    interval = np.repeat(np.arange(len(lost)), taken)
    if not len(interval):
        return times[:0]
    place = np.arange(1, len(interval) + 1) - np.repeat(taken.cumsum() - taken, taken)
    unit, lengths = _resolution(times), times[interval + 1] - times[interval]
    slots: Times = (
        times[interval] + np.rint(lengths / (lost[interval] + 1) * place / unit).astype(np.int64) * unit
    )
    return slots


def _excess(lost: Indices, budget: int) -> Mask:
    """The longest gaps, as many as must go for the rest to fit."""
    if lost.sum() <= budget:
        return np.zeros(len(lost), bool)
    ordered = np.sort(lost)
    excess: Mask = lost >= ordered[np.searchsorted(ordered.cumsum(), budget, "right")]
    return excess


def _with_added(cells: Cells, times: Times, lost: Indices, allowed: Mask) -> Cells:
    taken = np.where(allowed, lost, np.minimum(lost, 1))
    given = cells["time"][cells["flag"] != IDLE]
    edges = [
        end
        for end, outside in ((0, times[0] < given[0]), (-1, times[-1] > given[-1]))
        if outside and allowed[end]
    ]
    added = np.zeros(taken.sum() + len(edges), CELL)
    added["time"] = np.append(_slots(times, lost, taken), times[edges])
    added["flag"] = np.where(np.append(np.repeat(allowed, taken), allowed[edges]), Flag.FILLED, Flag.MISSING)
    added["value"], added["row"] = np.nan, ADDED
    if not len(added):
        return cells
    joined = np.concatenate([cells, added])
    return joined.take(np.argsort(joined["time"], kind="stable"))


def _forget_clock_changes(times: Times, lost: Indices) -> None:
    """An hour is not lost if summer time skips it in a much-used zone, and such gaps are rare here."""
    intervals = np.diff(times)
    hour_long = np.flatnonzero(np.abs(intervals * (lost / (lost + 1)) - _HOUR) < 0.05 * _HOUR)
    for at in hour_long if len(hour_long) <= 2 + len(times) // 200 else ():
        middle = datetime(1970, 1, 1) + timedelta(microseconds=int(times[at] + intervals[at] // 2))
        moments = [middle.replace(tzinfo=ZoneInfo(zone)) for zone in _ZONES]
        if any(each.timestamp() > each.replace(fold=1).timestamp() for each in moments):
            lost[at] = 0
