"""Command-line values and options that several commands share."""

import argparse
import math
import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from .decoders.stamps import DATE_ORDERS

_UNITS_S = {"ms": 0.001, "": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def duration_s(text: str) -> float:
    """`90`, `250ms`, `30s`, `10min`, `1h`, `2d` or `inf`."""
    if text.lower() == "inf":
        return math.inf
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]*)", text.strip().lower())
    if not match or match[2] not in _UNITS_S:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration; write 250ms, 30s, 10min, 1h or 2d")
    return float(match[1]) * _UNITS_S[match[2]]


def period_s(text: str) -> float:
    if not 0.001 <= (seconds := duration_s(text)) <= 366 * 86400:
        raise argparse.ArgumentTypeError(f"{text!r} is not a period; it must be from 1ms to 366d")
    return seconds


def positive_int(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def zone(text: str) -> tzinfo | None:
    try:
        if text.upper() == "UTC":
            return UTC
        return datetime.strptime(text, "%z").tzinfo if text[:1] in ("+", "-") else ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise argparse.ArgumentTypeError(
            f"unknown zone {text!r}; write Europe/Berlin, UTC or +02:00"
        ) from None


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """For what a log does not say about itself."""
    add = parser.add_argument
    add("--timezone", type=zone, metavar="ZONE", help="of stamps that name none (default: this machine's)")
    add("--date-order", choices=DATE_ORDERS, help="of dates such as 01/02/2026")
    add(
        "--columns",
        type=lambda text: text.split(","),
        metavar="NAMES",
        help="names for a table with no header, such as time,node,-,temperature (- skips a column)",
    )
