"""What a quantity's name says about how to treat it."""

import re

# A radio's and a node's housekeeping: passed on, but never filled.
_HOUSEKEEPING = re.compile(
    r"(?:.*[._ ])?(?:rssi|snr|noise|lqi|link_?quality|etx|hops?|parent|channel|protocol|freq\d"
    r"|battery_?(?:ok|low)|low_?bat(?:t|tery)?|new_?battery|uptime|millis|(?:free_?)?heap|version|id)"
    r"(?:[._ ]\(?(?:dbm?|m?s)\)?)?",
    re.I,
)


def is_housekeeping(quantity: str) -> bool:
    return _HOUSEKEEPING.fullmatch(quantity) is not None
