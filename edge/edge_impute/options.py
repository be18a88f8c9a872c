"""Command-line values and options that several commands share."""

import argparse
import math
import re
from contextlib import suppress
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


def size_bytes(text: str) -> int:
    match = re.fullmatch(r"(\d+\.?\d*) ?([kmg])(i?)b", text.strip().lower())
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size; write 500kB, 10MB or 1GB")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** (" kmg".index(match[2])))


def size_or_age(text: str) -> tuple[float, float]:
    """Bytes and seconds; the one that is not given is infinite."""
    with suppress(argparse.ArgumentTypeError):
        return size_bytes(text), math.inf
    with suppress(argparse.ArgumentTypeError):
        if text[-1:].islower():  # 10M may be meant as a size, and 1000 as either
            return math.inf, period_s(text)
    raise argparse.ArgumentTypeError(f"{text!r} is neither a size nor a time; write 10MB, 1h or 1d")


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port[:9]) > 0xFFFF:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; write 8080, or HOST:8080")
    return host.strip("[]") or "127.0.0.1", int(port)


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


def add_reading_options(parser: argparse._ActionsContainer) -> None:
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
