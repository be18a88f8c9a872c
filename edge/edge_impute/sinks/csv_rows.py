"""Records as CSV. A measured value keeps every digit; an estimate gets nine."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..records import FLAG_NAMES, Record
from .base import RowFormat, one_line
from .times import iso_time

# A spreadsheet would run these as formulas. Marking a leading apostrophe too keeps names distinct.
_FORMULA = re.compile(r"(?!-[0-9]+(?:\.[0-9]+)?$|-inf$|-nan$)[=+\-@\t\r']").match
_NEEDS_QUOTES = re.compile(r'[",;\r\n\t]|^\s|\s$').search


@lru_cache(maxsize=1 << 15)
def cell(text: str) -> str:
    if _FORMULA(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES(text) else text


class CsvRows(RowFormat):
    header = "time,node,quantity,value,flag,low,high,raw\n"
    start = "time,node,quantity,"
    end = f',({"|".join(FLAG_NAMES)}),[^,]*,[^,]*,([^"]*|".*")'

    def rows(self, records: Iterable[Record]) -> list[str]:
        rows = []
        last_time, last_node, stamp, start = None, None, "", ""
        for time, node, quantity, value, flag, low, high, raw in records:
            if time != last_time or node is not last_node:
                stamp = stamp if time == last_time else iso_time(time)
                last_time, last_node, start = time, node, f"{stamp},{cell(node)},"
            if not flag:
                rows.append(f"{start}{cell(quantity)},{value!r},measured,,,\n")
                continue
            if low is not None:
                rest = f"{value:.9g},{FLAG_NAMES[flag]},{low:.9g},{high:.9g},"
            else:
                rest = f"{'' if value is None else value},{FLAG_NAMES[flag]},,,"
            rows.append(f"{start}{cell(quantity)},{rest}{cell(one_line(raw)) if raw else ''}\n")
        return rows
