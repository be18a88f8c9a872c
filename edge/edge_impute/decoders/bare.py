"""A value that comes among others that are no readings, as on a broker or from a receiver of many devices."""

from .numbers import FAILED_READS, Numbers

SWITCH = {"ON": 1, "OFF": 0}
_read = Numbers().read


def bare_value(field: object) -> float | str | None:
    """A number or a failed read. Other text, such as `online`, is no reading."""
    value = _read(field)
    return SWITCH.get(value) if type(value) is str and value.lower() not in FAILED_READS else value
