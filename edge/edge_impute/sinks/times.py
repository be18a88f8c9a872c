"""Unix seconds as ISO 8601 in UTC."""

from datetime import datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1)
_SECONDS = [f"{each:02}" for each in range(60)]
_MILLISECONDS = ["Z"] + [f".{each:03}Z" for each in range(1, 1000)]


@lru_cache(maxsize=64)
def _minute(minutes: int) -> str:
    return (_EPOCH + timedelta(minutes=minutes)).isoformat()[:-2]


def iso_time(seconds: float) -> str:
    """With no, three or six decimals: as few as lose nothing."""
    minutes, micro = divmod(round(seconds * 1e6), 60_000_000)
    if micro % 1000:
        return f"{_minute(minutes)}{micro / 1e6:09.6f}Z"
    return f"{_minute(minutes)}{_SECONDS[micro // 1_000_000]}{_MILLISECONDS[micro // 1000 % 1000]}"
