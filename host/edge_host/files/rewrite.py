"""The second reading of a sheet: its own rows, with the fills put in, marked, and the absent rows added."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_impute.decoders.layout import plain_name
from edge_impute.decoders.table import REMARKS
from edge_impute.records import FLAG_NAMES, Flag

from ..fill.cells import Cells, Nature
from .archive import NO_SERIES, Archive
from .edits import Edits
from .load import UNREAD, Part
from .marks import Marks
from .sheets import Batch, Objects, Page
from .spelling import later, number_cell
from .values import read_values, without_fills

_FLAG_NAMES = np.array([*FLAG_NAMES, ""], object)
Indices = NDArray[np.intp]


class Rewriter:
    """`verbatim` is for text that stays text; else cells are numbers, dates and words."""

    def __init__(
        self,
        part: Part,
        alike: list[Part],
        archive: Archive,
        edits: Edits,
        verbatim: bool,
        needs_header: bool,
    ) -> None:
        """The parts that are `alike` go under one header, and so get the same new columns."""
        self.part, self._sheet, self._edits = part, part.sheet, edits
        self._verbatim, self._needs_header = verbatim, needs_header
        self._blank = "" if verbatim else None
        layout = part.sheet.layout
        self._values = np.array(layout.values, np.intp)
        # By subject and column of values. A last row stands for the rows that could not be read.
        none = np.full(len(self._values), NO_SERIES)
        series = np.vstack([*archive.number[part.series], none])
        all_series = np.vstack([*(row for each in alike for row in archive.number[each.series]), none])
        natures = np.array([*edits.natures, Nature.LABEL])
        self._marked = natures[series] < Nature.HOUSEKEEPING
        self._flagged = (natures[all_series] < Nature.HOUSEKEEPING).any(axis=0)
        failed = np.array([*edits.failed, False])[all_series].any(axis=0)
        self._marks = Marks(
            part.sheet, self._values[self._flagged].tolist(), set(self._values[failed].tolist()), verbatim
        )
        self._column = np.zeros(len(edits.natures), np.intp)
        self._column[series[self._marked]] = self._values[np.nonzero(self._marked)[1]]
        self._numeric = set(self._values[(all_series != NO_SERIES).any(axis=0)].tolist())
        changing = {
            *self._values[(natures[series] != Nature.LABEL).any(axis=0)].tolist(),
            *layout.clock,
            layout.sequence,
        }
        changing |= {place for places in layout.marks.values() for place in places}
        self._steady = [
            at
            for at, name in enumerate(part.sheet.names[: self._marks.given])
            if at not in changing and not (at in layout.values and plain_name(name) in REMARKS)
        ]
        self._carried = np.empty((0, len(self._marks.names)), object), np.empty(0, np.int64)

    def page(self, batch: Batch, rows: Cells, first: int, edits: Cells, last: bool) -> Page:
        """`rows` are the batch's times and subjects, and `first` is its first row's number."""
        given, marks, subjects = batch.cells(), self._marks, rows["subject"]
        without_fills(given, self._sheet.layout, self._blank)
        cells = marks.widened(given)
        flagged = self._marked[subjects][:, self._flagged]
        cells[:, list(marks.flags.values())] = _FLAG_NAMES[np.where(flagged, Flag.MEASURED, -1)]

        new, edits = edits[edits["added"]], edits[~edits["added"]]
        for at, raw in marks.raws.items():
            failed = edits["row"][edits["failed"] & (self._column[edits["series"]] == at)] - first
            cells[failed, raw], cells[failed, at] = cells[failed, at], self._blank
        self._type(cells)
        added, times, anchors = self._added(cells, rows, first, new)
        self._put(cells, edits["row"] - first, edits)

        places, added = self._placed(rows, added, times, anchors, last)
        asides = marks.asides(batch, self._needs_header)
        for aside in asides:  # a header stays above all rows, and a footer below
            aside.place += int(np.searchsorted(places, aside.place, "right" if aside.place else "left"))
        return Page(
            marks.names,
            np.insert(cells, places, added, axis=0).tolist(),
            self._numeric,
            asides,
            self._sheet,
            batch.tab,
        )

    def _type(self, cells: Objects) -> None:
        """Text becomes numbers for another container."""
        if self._sheet.delimiter and not self._verbatim:
            columns = sorted(self._numeric)
            values, texts = read_values(cells[:, columns], self._sheet.numbers)
            typed = np.where(np.isnan(values), None, values)  # type: ignore[call-overload]
            typed.flat[list(texts)] = cells[:, columns].flat[list(texts)]
            cells[:, columns] = typed

    def _put(self, cells: Objects, rows: Indices, edits: Cells) -> None:
        columns = self._column[edits["series"]]
        flag_columns = np.zeros(cells.shape[1], np.intp)
        flag_columns[list(self._marks.flags)] = list(self._marks.flags.values())
        cells[rows, flag_columns[columns]] = _FLAG_NAMES[edits["flag"]]
        filled = np.isin(edits["flag"], (Flag.FILLED, Flag.HELD))
        style = self._sheet.numbers.mark or ".", self._sheet.delimiter * self._verbatim
        whole = self._edits.whole
        cells[rows[filled], columns[filled]] = np.array(
            [
                number_cell(value, whole[series], *style)
                for value, series in edits[["value", "series"]][filled].tolist()
            ],
            object,
        )

    def _added(self, cells: Objects, rows: Cells, first: int, edits: Cells) -> tuple[Objects, Cells, Indices]:
        """A row for each subject and time that has a fill, with its time and the row to be near."""
        edits = edits.take(np.lexsort((rows["subject"][edits["row"] - first], edits["time"])))
        near = edits["row"] - first
        begins = np.append(True, (np.diff(edits["time"]) != 0) | (np.diff(rows["subject"][near]) != 0))[
            : len(edits)
        ]
        row = np.cumsum(begins) - 1
        wanted = np.bincount(row, edits["flag"] != Flag.MISSING) > 0
        anchors, times = near[begins][wanted], edits["time"][begins][wanted]

        added = np.full((len(anchors), cells.shape[1]), self._blank, object)
        self._copy_labels(added, cells, rows["subject"], anchors)
        clock, stamps = self._sheet.layout.clock, self._sheet.stamps
        spelled: dict[tuple[Any, ...], list[Any]] = {}
        for new, stamp, by in zip(
            added,
            cells[np.ix_(anchors, clock)].tolist(),
            (times - rows["time"][anchors]).tolist(),
            strict=True,
        ):
            key = by, *stamp
            new[clock] = spelled.get(key) or spelled.setdefault(
                key, later(stamp, by, stamps, self.part.source.zone)
            )
        self._put(added, (np.cumsum(wanted) - 1)[row[wanted[row]]], edits[wanted[row]])
        return added, times, anchors

    def _copy_labels(self, added: Objects, cells: Objects, subjects: Cells, anchors: Indices) -> None:
        """What is the same in all of a subject's rows here, such as its name, is so in a new one."""
        if not len(anchors):
            return
        _, example, subject = np.unique(subjects, return_index=True, return_inverse=True)
        naming = self._sheet.layout.naming
        for at in self._steady:
            varies = np.bincount(subject, cells[:, at] != cells[example[subject], at]) > 0
            added[:, at] = np.where(
                varies[subject[anchors]] & (at not in naming), self._blank, cells[anchors, at]
            )
        if self._sheet.hidden:
            added[:, -1] = cells[anchors, -1]

    def _placed(
        self, rows: Cells, added: Objects, times: Cells, anchors: Indices, last: bool
    ) -> tuple[Indices, Objects]:
        """Before which row each new one goes: in the sheet's order of time, or beside its own subject's."""
        sign = -1 if self.part.forward < 0 else 1
        times, ordered = sign * times, sign * rows["time"]
        follows = times > ordered[anchors]
        places = anchors + follows
        ceiling = np.maximum.accumulate(np.where(rows["subject"] == UNREAD, np.iinfo(np.int64).min, ordered))
        interleaved = self.part.switches >= 2 * len(self.part.subjects)
        if interleaved:
            in_time = np.searchsorted(ceiling, times, "right")
            places = np.where(follows, np.maximum(in_time, places), np.minimum(in_time, places))
        places = np.append(np.searchsorted(ceiling, self._carried[1], "right"), places)
        added, times = np.vstack([self._carried[0], added]), np.append(self._carried[1], times)
        wait = (places == len(rows)) & (interleaved and not last)  # the next batch may have earlier rows
        self._carried = added[wait], times[wait]
        order = np.flatnonzero(~wait)[np.lexsort((times[~wait], places[~wait]))]
        return places[order], added[order]
