"""The columns that say which cells are fills, and a sheet's header with them."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from edge_impute.decoders.layout import FLAG_SUFFIX, RAW_SUFFIX
from edge_impute.decoders.table import delimiter_of, split_fields
from edge_impute.errors import BadPacket
from edge_impute.sinks.csv_rows import cell as spreadsheet_safe

from .sheets import Aside, Batch, Objects, Sheet, as_text
from .text import as_written

_ANNOTATIONS = {"#datatype": "string", "#group": "false"}  # InfluxDB's, which must cover every column


class Marks:
    """`flagged` columns get one for their flags, and those `with_raw` another for what a fill replaced.

    Those that an earlier run added are used again. `verbatim` cells are text to be joined as it is.
    """

    def __init__(
        self, sheet: Sheet, flagged: Iterable[int], with_raw: Collection[int], verbatim: bool
    ) -> None:
        self._sheet, self._verbatim = sheet, verbatim
        self.given = len(sheet.names) - sheet.hidden
        self.names = sheet.names[: self.given]
        self._places = {name.lstrip("'").lower(): at for at, name in enumerate(self.names)}
        self.flags = {at: self._column(at, FLAG_SUFFIX) for at in flagged}
        self.raws = {at: self._column(at, RAW_SUFFIX) for at in self.flags if at in with_raw}
        self._added = self.names[self.given :]
        self.names += [""] * sheet.hidden
        self._headed = False

    def _column(self, at: int, suffix: str) -> int:
        name = self.names[at] + suffix
        if (place := self._places.get(name.lstrip("'").lower())) is not None:
            return place
        self.names.append(name)
        return len(self.names) - 1

    def widened(self, given: Objects) -> Objects:
        """With these columns, empty."""
        blank = "" if self._verbatim else None
        cells = np.insert(given, [self.given] * len(self._added), blank, axis=1)  # type: ignore[arg-type]
        cells[:, [*self.flags.values(), *self.raws.values()]] = blank
        return cells

    def asides(self, batch: Batch, needs_header: bool) -> list[Aside]:
        """The header gets the new names, and lines of units or annotations as many cells."""
        asides = [Aside(each.place, self._cells(each)) for each in batch.asides]
        if self._headed:
            return asides
        self._headed, found = True, False
        added = self._spelled(self._added)
        for given, aside in zip(batch.asides, asides, strict=True):
            cells = self._split(given) if self._verbatim else aside.cells
            if aside.place:
                continue
            names = [as_text(each).strip().strip('"').replace('""', '"') for each in cells]
            padded = cells + [""] * (self.given - len(cells))
            if [name for name in names if name] == [name for name in self.names[: self.given] if name]:
                aside.cells, found = padded[: self.given] + added, True
            elif len(cells) == self.given and any(names) and (found or names[0].startswith("#")):
                aside.cells = cells + [_ANNOTATIONS.get(names[0], "")] * len(added)
        if needs_header and not found:
            place = sum(aside.place == 0 for aside in asides)
            asides.insert(place, Aside(0, self._spelled(self.names[: self.given]) + added))
        return asides

    def _spelled(self, names: list[str]) -> list[str]:
        if not self._verbatim:
            return names
        cells = [name if name == "-" else spreadsheet_safe(name) for name in names]
        return [f'"{each}"' if self._sheet.delimiter in each and each[0] != '"' else each for each in cells]

    def _split(self, aside: Aside) -> list[Any]:
        return as_written(aside.cells[0], self._sheet.delimiter)

    def _cells(self, aside: Aside) -> list[Any]:
        """A line of text is parted into cells for any other container."""
        if self._verbatim or not self._sheet.delimiter:
            return aside.cells
        try:
            line = aside.cells[0]
            return (
                split_fields(line, self._sheet.delimiter)
                if delimiter_of(line) == self._sheet.delimiter
                else [line]
            )
        except BadPacket:
            return aside.cells
