"""Records in InfluxDB's line protocol.

    edge_impute,node=7,quantity=temperature value=21.5,measured=21.5,flag="measured" 1772359200000000000

The flag is a field, as a tag would split the series. `measured` holds nothing but sound readings, so that no
query averages an estimate by accident; `value` holds every value.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..records import FLAG_NAMES, Record
from .base import RowFormat, escaper, one_line

_without_backslashes = escaper(r"\\")  # a tag has no way to write one before a comma or at its end


@lru_cache(maxsize=1 << 15)
def _series(node: str, quantity: str) -> str:
    node, quantity = (re.sub("[, =]", r"\\\g<0>", _without_backslashes(each)) for each in (node, quantity))
    return f"edge_impute,node={node},quantity={quantity} "


class InfluxRows(RowFormat):
    start = "edge_impute,"
    end = r'" \d{19}'
    endings = (".lp", ".influx")

    def rows(self, records: Iterable[Record]) -> list[str]:
        rows = []
        for time, node, quantity, value, flag, low, high, raw in records:
            if not flag:
                number = repr(value)
                fields = f"value={number},measured={number},"
            elif low is not None:
                fields = f"value={value:.9g},low={low:.9g},high={high:.9g},"
            else:
                fields = "" if value is None else f"value={value!r},"
            if raw:
                fields += 'raw="' + re.sub(r'["\\]', r"\\\g<0>", one_line(raw)) + '",'
            rows.append(
                f'{_series(node, quantity)}{fields}flag="{FLAG_NAMES[flag]}" {round(time * 1e6) * 1000}\n'
            )
        return rows
