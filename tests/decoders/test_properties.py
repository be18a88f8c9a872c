"""Whatever the bytes, and however they are cut up."""

import json
import math
import random

import pytest

from edge_impute.decoders import Decoder
from edge_impute.gateway import Gateway
from edge_impute.sinks import ROW_FORMATS
from firmware_sim.formats import FORMATS, Style
from firmware_sim.radio import Faults, transmit
from firmware_sim.synth import simulate
from helpers import T0

SPLINTERS = [
    *(bytes([each]) for each in b'\n\r\0,;:=" \t{}[]/.-~}e|#\xff'), b"nan", b"1e308", b"-1e308", b"1e999",
    b"9" * 400, b"null", b"time", b"node", b"value", b"quantity", b"date", "²٣".encode(), b"\\u0000",
]  # fmt: skip


def stream(name):
    traffic = simulate(3, 60, 1800, T0, 0, False, 0)
    wire = FORMATS[name](traffic, Style())
    return wire.greeting + b"".join(
        data for _, data in transmit(traffic, wire, Faults(loss=0.2), 0, lambda *_: None)
    )


@pytest.mark.parametrize("name", FORMATS)
def test_chunking_changes_nothing(name):
    data, rng = stream(name), random.Random(0)
    whole = Decoder().feed(data)
    assert len(whole) >= 30
    for longest in (1, 7, 200):
        decoder, packets, at = Decoder(), [], 0
        while at < len(data):
            size = rng.randint(1, longest)
            packets += decoder.feed(data[at : at + size])
            at += size
        assert packets == whole


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", FORMATS)
def test_damage_never_stops_the_gateway_or_puts_nan_in_its_output(name, seed):
    data, rng = bytearray(stream(name)), random.Random(seed)
    for _ in range(rng.choice([5, 40, 200])):
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 5])] = rng.choice(
            [*SPLINTERS, rng.randbytes(1), data[at // 2 : at // 2 + 9]]
        )
    decoder, gateway = Decoder(), Gateway(max_gap_s=600)
    records = [*gateway.receive(decoder.feed(bytes(data)) + decoder.finish(), 0, T0), *gateway.finish(True)]
    for row_format in ROW_FORMATS.values():
        assert all(row.count("\n") == 1 for row in row_format(gateway.describe).rows(records))
    for row in map(json.loads, ROW_FORMATS["jsonl"]().rows(records)):
        assert all(row[key] is None or math.isfinite(row[key]) for key in ("value", "low", "high"))


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "a:",
        "a:1,",
        "a/",
        "1",
        "1,",
        '"',
        "(",
        " ",
        "a ",
        "1.",
        "{",
        "a=1 ",
        "a/b ",
        "a b: 1 ",
        "30 ",
        "OK 1 ",
        "a: 1 C ",
    ],
)
def test_a_long_line_takes_no_quadratic_time(unit):
    decoder = Decoder()  # quadratic time would run into the suite's timeout
    for line in (unit * 200_000, "v:" + unit * 200_000, "time,v\n1772359200," + unit * 200_000):
        assert len(decoder.feed(line.encode() + b"x\n")) <= 1
