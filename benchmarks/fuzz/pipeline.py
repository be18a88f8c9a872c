"""Simulated traffic, and what must hold of all that a gateway makes of its packets."""

import csv
import json
import math
from functools import cache
from itertools import islice

from edge_impute.decoders import Decoder
from edge_impute.sinks import ROW_FORMATS
from firmware_sim.formats import FORMATS, Style
from firmware_sim.radio import Faults, transmit
from firmware_sim.synth import simulate

START = 1772359200.0  # 2026-03-01T10:00:00Z
PERIOD_S = 60
MOST_RECORDS = 3000  # in a case; how many a long gap may give is for `benchmarks.limits` to show


def ignore(*arguments, **options):
    pass


@cache
def transmissions(name, epochs=20, start=START):
    """What three nodes send in one of the simulator's formats, with a fifth lost."""
    traffic = simulate(3, PERIOD_S, epochs * PERIOD_S, start, 0, False, 0)
    wire = FORMATS[name](traffic, Style(real_period_s=PERIOD_S))
    sent = [data for _, data in transmit(traffic, wire, Faults(loss=0.2), 0, ignore)]
    return [wire.greeting] * bool(wire.greeting) + sent


def simulated_packets(epochs=20, start=START):
    return Decoder().feed(b"".join(transmissions("json", epochs, start)))


def check_packets(packets):
    for packet in packets:
        assert packet.node
        assert packet.readings
        assert all(isinstance(each, str) or math.isfinite(each) for each in packet.readings.values())
        assert math.isfinite(packet.age_s + (packet.time or 0) + (packet.period_s or 0))


def _records(gateway, packets):
    now = 0.0
    for packet in packets:
        now += PERIOD_S / 3
        yield from gateway.receive([packet], now, START + now)
        yield from gateway.wait(now, START + now)
    yield from gateway.finish(True)


def run_through(gateway, packets):
    """The records, after checking them in every row format."""
    check_packets(packets)
    records = list(islice(_records(gateway, packets), MOST_RECORDS))
    for record in records:
        numbers = record.time, record.value, record.low, record.high
        assert all(each is None or math.isfinite(each) for each in numbers), record
    for name, row_format in ROW_FORMATS.items():
        for row in row_format(gateway.describe).rows(records):
            assert row.count("\n") == 1, row
            if name == "csv":
                assert len(next(csv.reader([row]))) == len(records[0]), row
            elif name != "influx":
                strict_json(row)
    return records


def strict_json(text):
    def finite(number):
        assert math.isfinite(float(number)), text

    json.loads(text, parse_float=finite, parse_constant=finite)
