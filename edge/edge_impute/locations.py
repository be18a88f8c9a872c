"""Node locations from a file: a node and two or three coordinates on each line."""

import math
from pathlib import Path

from .decoders.layout import plain_name
from .decoders.numbers import Numbers
from .decoders.table import delimiter_of, split_fields
from .errors import BadPacket, UserError

_EARTH_KM = 6371.0
_LATITUDE, _LONGITUDE = {"lat", "latitude"}, {"lon", "lng", "long", "longitude"}


def read_locations(path: str) -> dict[str, list[float]]:
    """Under a header that names latitude and longitude, degrees become kilometres in space."""
    try:
        lines = Path(path).read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8 text')}") from None
    locations: dict[str, list[float]] = {}
    names: list[str] = []
    for number, line in enumerate(lines, 1):
        try:
            node, *fields = [each.strip() for each in split_fields(line, delimiter_of(line))] or [""]
            values = [each for each in map(Numbers(None).read, fields) if each is not None]
        except BadPacket as bad:
            raise UserError(f"{path}, line {number}: {bad}") from None
        point = [each for each in values if not isinstance(each, str)]
        if node.startswith("#") or not (node or values):
            continue
        if not locations and (not point or len(point) < len(values)):  # a title, or the header
            names = [plain_name(each) for each in fields]
        elif len(point) != len(values) or len(point) not in (2, 3):
            raise UserError(f"{path}, line {number}: expected a node and two or three numbers")
        else:
            locations[node] = _in_space(dict(zip(names, point, strict=False))) or point
    if not locations:
        raise UserError(f"{path} holds no locations; write a node and its x and y on each line")
    return locations


def _in_space(named: dict[str, float]) -> list[float] | None:
    latitudes = [math.radians(named[name]) for name in _LATITUDE & named.keys()]
    longitudes = [math.radians(named[name]) for name in _LONGITUDE & named.keys()]
    if not latitudes or not longitudes:
        return None
    from_axis = _EARTH_KM * math.cos(latitudes[0])
    return [
        from_axis * math.cos(longitudes[0]),
        from_axis * math.sin(longitudes[0]),
        _EARTH_KM * math.sin(latitudes[0]),
    ]
