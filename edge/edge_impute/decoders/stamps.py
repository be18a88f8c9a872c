"""Time stamps, as devices and spreadsheets spell them, into Unix seconds."""

import re
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

from ..errors import BadPacket

DATE_ORDERS = ("dmy", "mdy", "ymd")
AMBIGUOUS_DATE = "ambiguous date"
EARLIEST_S, LATEST_S = -86400.0 * 366, 86400.0 * 365 * 1000  # 1969 to 2969
_EPOCH = datetime(1970, 1, 1)
_ZONE_STEP = timedelta(minutes=15)  # clocks change on the quarter hour
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d*)?(?:e[+-]?\d+)?", re.I | re.A)
SPELLED = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (\d{1,4}|[a-z]{3,9}) ([-/.\ ])\ ? (\d{1,2}|[a-z]{3,9}) [-/.,\ ]{1,2} (\d{1,4})
    (?:[t_,\ ]+ (\d{1,2}) [:.] (\d\d) (?:[:.] (\d\d(?:[.,]\d+)?))?
       \ ?([ap]m)? \ ?(z|utc|gmt)? ([+-]\d\d:?\d\d)?)?""",
    re.I | re.X | re.A,
)


def looks_like_date(text: str) -> bool:
    return len(text) >= 8 and SPELLED.fullmatch(text) is not None


def _unreadable(stamp: object) -> BadPacket:
    return BadPacket("unreadable time", f"{stamp!r:.40}; use ISO 8601 or Unix time")


class Stamps:
    """Reads one source's stamps, remembering the order of day and month and where time had got to."""

    def __init__(self, zone: tzinfo | None = None, date_order: str | None = None) -> None:
        self._zone = zone  # None is the machine's
        self._zone_offsets = lru_cache(maxsize=16)(self._offsets_at)
        self._order = self._given_order = date_order
        self.met_local = False
        """Whether some stamp has named no zone."""
        self._text = ""
        self._candidates = (0.0, 0.0)
        self._latest = self._before_latest = EARLIEST_S
        self._on_the_hour: dict[object, float] = {}

    def seconds(self, stamp: object, stream: object) -> float:
        """`stream` stands for the node and quantities that this stamp belongs to."""
        if type(stamp) is not str:
            if type(stamp) is not float and type(stamp) is not int:
                raise _unreadable(stamp)
            return _unix(stamp)
        if stamp != self._text:
            self._candidates = self._parse(stamp.strip())
            self._text = stamp
        chosen, second = self._candidates
        if chosen < second and self._is_second_pass(chosen, second, stream):
            chosen = second
        if chosen != self._latest:
            self._before_latest, self._latest = self._latest, chosen
        return chosen

    def _is_second_pass(self, first: float, second: float, stream: object) -> bool:
        """When the clocks go back, an hour is read twice. Time is taken to keep moving forward."""
        hour = second - first
        if first + hour / 4 < self._latest <= second + hour:  # too far back for a late packet
            return True
        # Hourly data shows nothing but the same stamp again.
        seen = self._on_the_hour.get(stream) == first
        if len(self._on_the_hour) > 100_000:
            self._on_the_hour.clear()
        if first - max(t for t in (self._latest, self._before_latest, EARLIEST_S) if t < first) >= hour:
            self._on_the_hour[stream] = first
        return seen

    def _parse(self, text: str) -> tuple[float, float]:
        """The earlier and the later meaning of a stamp; they differ only in a repeated hour."""
        try:
            if text[4:5] == "-" or not _NUMBER.fullmatch(text):
                moment = self.moment(text)
            elif len(text) in (8, 14) and text.startswith("20") and text.isdigit():
                moment = datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
            else:
                return (self._unix_text(text),) * 2
            if not 1969 <= moment.year < 2969:
                raise ValueError(text)
            if moment.tzinfo:
                return (moment.timestamp(),) * 2
            self.met_local = True
            local = moment - _EPOCH
            early, late = self._zone_offsets(local // _ZONE_STEP)
            return local.total_seconds() - early, local.total_seconds() - late
        except BadPacket:
            raise
        except (ValueError, OverflowError):
            raise _unreadable(text) from None

    def _offsets_at(self, step: int) -> tuple[float, float]:
        local = step * _ZONE_STEP
        early, late = ((_EPOCH + local).replace(tzinfo=self._zone, fold=fold).timestamp() for fold in (0, 1))
        return local.total_seconds() - early, local.total_seconds() - late

    def _unix_text(self, text: str) -> float:
        number = float(text.replace(",", "."))
        if self._latest == EARLIEST_S and 30_000 < number < 70_000:  # an uptime would have begun lower
            raise BadPacket(
                "ambiguous time", f"{text!r} may be a spreadsheet's day number; save it as a date"
            )
        return _unix(number)

    def moment(self, text: str) -> datetime:
        """A date as it is written, with its zone if it names one."""
        if text[13:14] != ".":  # the library would read 18.30 as 18:00:00.3
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        match = SPELLED.fullmatch(text.lower())
        if not match:
            raise ValueError(text)
        a, mark, b, c, hour, minute, second, half, utc, offset = match.groups("")
        parts = dict(zip(self.order_of(a, mark, b, c, text), (a, b, c), strict=True))
        month = MONTHS.index(parts["m"][:3]) + 1 if parts["m"].isalpha() else int(parts["m"])
        year = int(parts["y"])
        year += 0 if len(parts["y"]) > 2 else 2000 if year < 69 else 1900
        hours = int(hour or 0) % 12 + 12 * (half == "pm") if half else int(hour or 0)
        clock = f"{hours:02}:{minute or '00'}:{second or '00'}{offset or (utc and 'Z')}"
        return datetime.fromisoformat(f"{year:04}-{month:02}-{int(parts['d']):02}T{clock}")

    def order_of(self, a: str, mark: str, b: str, c: str, text: str) -> str:
        if a.isalpha():
            return "mdy"
        if len(a) == 4:
            return "ymd"
        if b.isalpha():
            return "dmy"
        if self._order is None:
            # The first such date decides for all, so that a file is never half read.
            day_first = len(c) == 4 and (mark == "." or int(a) > 12)
            self._order = "dmy" if day_first else "mdy" if len(c) == 4 and int(b) > 12 else ""
        if mark == "." and len(c) == 4:  # whatever a damaged first date has suggested
            return self._given_order or "dmy"
        if not self._order:
            raise BadPacket(AMBIGUOUS_DATE, f"{text!r}; give --date-order dmy, mdy or ymd")
        return self._order


def per_second(number: float) -> int:
    """Unix time in seconds, or milli-, micro- or nanoseconds: from 1973 on, the size tells which."""
    size = abs(number)
    return 1 if size < 1e11 else 10**3 if size < 1e14 else 10**6 if size < 1e17 else 10**9


def _unix(number: float) -> float:
    if abs(number) < 1e20 and EARLIEST_S <= (seconds := number / per_second(number)) < LATEST_S:
        return seconds
    raise _unreadable(number)
