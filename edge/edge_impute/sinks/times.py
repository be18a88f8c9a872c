"""Unix seconds as ISO 8601 in UTC."""

from datetime import datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1)


@lru_cache(maxsize=64)
def _minute(minutes: int) -> str:
    return (_EPOCH + timedelta(minutes=minutes)).isoformat()[:-2]


def iso_time(seconds: float) -> str:
    """With no, three or six decimals: as few as lose nothing."""
    minutes, micro = divmod(round(seconds * 1e6), 60_000_000)
    if micro % 1000:
        return f"{_minute(minutes)}{micro / 1e6:09.6f}Z"
    if micro % 1_000_000:
        return f"{_minute(minutes)}{micro / 1e6:06.3f}Z"
    return f"{_minute(minutes)}{micro // 1_000_000:02}Z"
