"""Records as JSON lines, with the CSV's columns as keys and null for its empty cells."""

import json
from collections.abc import Iterable
from functools import lru_cache, partial

from ..records import FLAG_NAMES, Record
from .base import RowFormat
from .times import iso_time

quoted = lru_cache(maxsize=1 << 15)(partial(json.dumps, ensure_ascii=False))


class JsonRows(RowFormat):
    start = '{"time":'
    end = "}"
    endings = (".jsonl", ".ndjson", ".json")

    def rows(self, records: Iterable[Record]) -> list[str]:
        rows = []
        for time, node, quantity, value, flag, low, high, raw in records:
            if low is not None:
                number, interval = f"{value:.9g}", f'"low":{low:.9g},"high":{high:.9g}'
            else:
                number, interval = "null" if value is None else repr(value), '"low":null,"high":null'
            rows.append(
                f'{{"time":"{iso_time(time)}","node":{quoted(node)},"quantity":{quoted(quantity)},'
                f'"value":{number},"flag":"{FLAG_NAMES[flag]}",{interval},"raw":{quoted(raw)}}}\n'
            )
        return rows
