"""Tables without times, such as a row for each patient."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from edge_impute.decoders.layout import FLAG_SUFFIX, OUR_OWN, RAW_SUFFIX
from edge_impute.decoders.numbers import ABSENT, FAILED_READS
from edge_impute.errors import BadPacket, UserError
from edge_impute.records import FLAG_NAMES, Flag
from edge_impute.sinks.csv_rows import cell as spreadsheet_safe

from .atomic import atomic_path
from .edits import decimals_of
from .formats import batches, find_files, module, output_format
from .marks import Marks
from .sheets import Batch, Objects, Page, Source, as_text
from .spelling import number_cell
from .values import read_values

GAPS = ABSENT | {"nan"}  # in lower case


def read_table(path: str | Source, text: Collection[str] = ()) -> pd.DataFrame:
    """Columns of numbers as floats, and the others as text. Gaps are NaN.

    Those named in `text` are as written, and only their empty cells are NaN.
    """
    source = path if isinstance(path, Source) else Source(next(iter(find_files([path]))), timeless=True)
    table = _the_table(source, verbatim=False)
    assert table.sheet
    cells, names = table.cells(), table.sheet.names[: -table.sheet.hidden or None]
    columns: dict[str, Any] = {}
    for at, name in enumerate(names):
        if name in columns:
            raise UserError(f"{source.path}: the column name {name!r} is used twice")
        if name and not name.endswith((FLAG_SUFFIX, RAW_SUFFIX)):
            if name + FLAG_SUFFIX in names:
                cells[[flag in OUR_OWN for flag in cells[:, names.index(name + FLAG_SUFFIX)]], at] = None
            try:
                columns[name] = _column(cells[:, at], table, name in text)
            except BadPacket as bad:
                raise UserError(f"{source.path}, column {name}: {bad}") from None
    return pd.DataFrame(columns)


def _the_table(source: Source, verbatim: bool) -> Batch:
    """The longest, if a workbook has several."""
    tables: dict[int, Batch] = {}
    for batch in batches(source, verbatim):
        whole = tables.setdefault(id(batch.sheet), Batch(batch.sheet, tab=batch.tab))
        for aside in batch.asides:
            aside.place += len(whole.rows)
        whole.rows += batch.rows
        whole.asides += batch.asides
    table = max(tables.values(), key=lambda each: len(each.rows), default=Batch(None))
    if not table.rows:
        raise UserError(f"{source.path} holds no rows")
    if bad := next((aside for aside in table.asides if aside.fault and aside.place < len(table.rows)), None):
        raise UserError(f"{source.path}, line {bad.number}: {bad.fault}")
    return table


def _column(cells: Objects, table: Batch, is_text: bool) -> Any:
    assert table.sheet
    if not is_text:
        values, texts = read_values(cells, table.sheet.numbers)
        words = [each for each in texts.values() if each.lower() not in FAILED_READS and each[0] != "#"]
        if not words and not any(as_text(cell).strip().lower() in ("true", "false") for cell in cells[:50]):
            return values
        if 20 * len(words) < np.isfinite(values).sum() > 0 < len(words):
            raise BadPacket("text among numbers", f"{words[0]!r}; make it a number, or empty")
    stripped = [as_text(cell).strip() for cell in cells]
    gaps = {""} if is_text else GAPS
    return pd.array([np.nan if each.lower() in gaps else each for each in stripped], object)


def write_table(source: Source, given: pd.DataFrame, filled: pd.DataFrame, target: Path) -> None:
    """The file as it was, with the fills put in and marked."""
    wanted, like = output_format(source, target)
    with atomic_path(target) as path:
        module(wanted).write(
            path, _pages(source, given, filled, bool(like) and wanted == "text", wanted), like
        )


def _pages(
    source: Source, given: pd.DataFrame, filled: pd.DataFrame, verbatim: bool, wanted: str
) -> Iterator[Page]:
    table = _the_table(source, verbatim)
    sheet = table.sheet
    assert sheet
    places = {sheet.names.index(name): name for name in map(str, given)}
    marks = Marks(sheet, [at for at, name in places.items() if given[name].isna().any()], (), verbatim)
    cells = marks.widened(table.cells())
    numeric = {at for at, name in places.items() if given[name].dtype == float}
    for at in numeric if not verbatim else ():
        cells[:, at] = given[places[at]].astype(object).where(given[places[at]].notna(), None)
    for at, flags in marks.flags.items():
        column, gaps = filled[places[at]].to_numpy(), given[places[at]].isna().to_numpy()
        fills = gaps & pd.notna(column)
        cells[:, flags] = np.array(FLAG_NAMES)[
            np.select([fills, gaps], [Flag.FILLED, Flag.MISSING], Flag.MEASURED)
        ].tolist()
        if at in numeric:
            decimals = decimals_of(column[~gaps])
            values = column[fills] if decimals is None else column[fills].round(decimals + 1)
            mark = (
                ","
                if verbatim and any("," in cell for cell in cells[:200, sorted(numeric)].ravel().tolist())
                else "."
            )
            new = [
                number_cell(each, decimals == 0, mark, sheet.delimiter * verbatim) for each in values.tolist()
            ]
        else:
            new = [spreadsheet_safe(each) if verbatim else each for each in column[fills]]
        cells[fills, at] = np.array(new, object)
    yield Page(
        marks.names, cells.tolist(), numeric, marks.asides(table, wanted != "json_lines"), sheet, table.tab
    )
