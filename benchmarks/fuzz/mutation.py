"""Valid samples into nearly valid ones: as bytes, as JSON values and as arrays."""

import math
import re

import numpy as np

NUMBERS = [
    0, -0.0, 1, -1, 85, -127, 255, 65535, 2**31 - 1, 2**31, 2**63, -(2**63), 10**30, 10**308, 10**400, 0.001,
    1e-9, 1e-30, 5e-324, 1e9, 1e19, 3e38, 1e154, 1e308, -1e308, math.inf, -math.inf, math.nan,
]  # fmt: skip
TEXTS = [
    "", " ", "-", "\0", "\n", "\ud800", "\udcff", "\ufeff", "\u2028", "²٣", "İ", "a/b", "/", "*", "~",
    "nan", "inf", "-0", "1e999", "1e-999", "9" * 400, "9" * 5000, "1,234", "1.234,5", "21.5 °F",
    "x" * 300, "0x10", "null", "[[:digit:]]",
    "true", "ON", "time", "date", "node", "id", "seq", "value", "quantity", "flag", "raw", "filled", "model",
    "year", "month", "day", "_time", "_field", "_value", "value_fill_flag", "TOA5", "TS", "TempUnit",
    "0001-01-01T00:00:00+23:59", "1970-01-01T00:00:00Z", "2968-12-31T23:59:59Z", "9999-12-31T23:59:59-23:59",
    "2026-10-25 02:30", "31/02/2026", "01/02/2026", "20260301", "23:59:60", "46082.4",
]  # fmt: skip
_NESTS = [b"[" * depth + b"]" * depth for depth in (1, 9, 400, 950, 5000)]
_WORDS = [
    *(str(each).encode() for each in NUMBERS),
    *(each.encode(errors="surrogatepass") for each in TEXTS),
    *_NESTS,
    *(b'{"a":' * depth + b"1" + b"}" * depth for depth in (1, 9, 950)),
    *(b"NaN", b"Infinity", b"-Infinity", b'"\\ud800"', b'"\\u0000"', b'"\\n"', b"\\ud800", b"{}", b"(" * 950),
]
_SIGNS = [bytes([each]) for each in b"\n\r\0,;:=\" \t{}[]()/\\.-+~e|#%@'\x7d\x7f\x80\xff"]
_TOKEN = re.compile(rb'-?\d[\d.]*|[A-Za-z_]+|"[^"\n]*"')
_NUMBER = re.compile(rb"-?\d+\.\d+")


def mutated(data, rng, most=12):
    for _ in range(rng.choice([1, 1, 2, 3, most])):
        data = rng.choice(_EDITS)(data, rng) if data else rng.choice(_WORDS)
    return data


def mutated_text(text, rng):
    return mutated(text.encode(), rng, 5).decode(errors="surrogateescape")


def _splice(data, rng):
    at, other = rng.randrange(len(data)), rng.randrange(len(data))
    pieces = rng.choice(_WORDS), rng.choice(_SIGNS), rng.randbytes(4), data[other : other + 40], b""
    return data[:at] + rng.choice(pieces) + data[at + rng.choice([0, 0, 1, 4, 30]) :]


def _flip(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + bytes([rng.choice([data[at] ^ 1 << rng.randrange(8), 0, 1, 255])]) + data[at + 1 :]


def _one_token(data, rng):
    token = _TOKEN.search(data, rng.randrange(len(data)))
    return data[: token.start()] + rng.choice(_WORDS) + data[token.end() :] if token else data[:-1]


def _token_throughout(data, rng):
    token = _TOKEN.search(data, rng.randrange(len(data)))
    return data.replace(token[0], rng.choice(_WORDS)[:500], 100) if token else data[1:]


def _extreme_series(data, rng):
    """From some point on, the readings are constant, or jump between two extremes."""
    at, values = rng.randrange(len(data)), rng.choices(NUMBERS, k=rng.randint(1, 2))
    return data[:at] + _NUMBER.sub(lambda _: str(rng.choice(values)).encode(), data[at:])


_EDITS = [_splice, _splice, _flip, _one_token, _one_token, _token_throughout, _extreme_series]


def mutated_value(value, rng):
    """A JSON value with one part replaced, dropped or repeated."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(rng.choice([NUMBERS, NUMBERS, TEXTS, [None, True, [], {}, [[value]]]]))
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (chance := rng.random()) < 0.1:
        del value[key]
    elif chance < 0.2 and isinstance(value, list):
        value.append(value[key])
    else:
        value[key] = mutated_value(value[key], rng)
    return value


@np.errstate(all="ignore")
def mutated_array(array, rng):
    """Mostly of the same shape and type, so that it gets past the first checks."""
    if (chance := rng.random()) < 0.05:
        return rng.choice([array.ravel()[1:], array.T, array[None], np.append(array, array)])
    if chance < 0.1 and array.dtype.kind != "U":
        return array.astype(rng.choice(["f2", "f4", ">f8", "g", "i1", "i8", "u8", "?", "U3", "c8"]))
    if array.dtype.kind == "U":
        return np.array([rng.choice([*TEXTS, *[each] * 100]) for each in array.ravel().tolist()], str)
    array, number = array.copy(), rng.choice([each for each in NUMBERS if each != 10**400])
    where = rng.choice([slice(None), slice(None, None, 2), rng.randrange(array.size or 1)])
    array.flat[where if array.size else slice(None)] = np.array(float(number)).astype(array.dtype)
    return array


def chunks(data, rng):
    at, longest = 0, rng.choice([3, 50, 1000]) + len(data) // 500
    while at < len(data):
        yield data[at : (at := at + rng.randint(1, longest))]
