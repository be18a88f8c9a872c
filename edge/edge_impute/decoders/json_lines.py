"""One JSON object a line: `{"time": "2026-03-01T10:00:00Z", "node": "7", "temperature": 21.5}`.

Nested values get dotted names: `{"bme": {"temperature": 21.5}}` is `bme.temperature`.
"""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, cast

from ..errors import BadPacket
from ..records import Packet
from .base import Context, LineFormat
from .layout import MAX_FIELDS, check_width, checked_name, layout_cache

MAX_DEPTH = 8
_TOO_DEEP = "JSON too deep", f"the limit is {MAX_DEPTH} levels"
_NESTED = frozenset({dict, list})
_decode = json.JSONDecoder(parse_constant=str).raw_decode


def json_object(line: str) -> dict[str, Any]:
    """Of a line that starts with a brace."""
    try:
        fields, end = _decode(line)
    except ValueError:
        raise BadPacket("broken JSON") from None
    except RecursionError:
        raise BadPacket(*_TOO_DEEP) from None
    if end < len(line) and line[end:] != ",":
        raise BadPacket("broken JSON")
    return cast("dict[str, Any]", fields)


class JsonLines(LineFormat):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._layout = layout_cache(context.stamps)

    def parse(self, line: str) -> list[Packet] | None:
        if line[0] != "{":
            return None
        fields = json_object(line)
        values = tuple(fields.values())
        if "[" not in line and line.find("{", 1) < 0:
            return self._layout(tuple(fields)).packets(values)
        flat = leaves(fields)
        return self._layout(tuple(name for name, _ in flat)).packets([value for _, value in flat])


def leaves(nest: dict[str, Any]) -> list[tuple[str, object]]:
    found = list(islice(_leaves(nest, "", MAX_DEPTH), MAX_FIELDS + 1))
    check_width(found)
    return found


def _leaves(nest: Any, prefix: str, depth: int) -> Iterator[tuple[str, object]]:
    if not depth:
        raise BadPacket(*_TOO_DEEP)
    for key, value in nest.items() if type(nest) is dict else enumerate(nest):
        name = checked_name(f"{prefix}{key}")
        if type(value) in _NESTED:
            yield from _leaves(value, name + ".", depth - 1)
        else:
            yield name, value
