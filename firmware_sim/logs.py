"""A log as traffic. The gateway's own decoders read it, so whatever `--file` takes can be replayed."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from operator import itemgetter
from statistics import median_low

from edge_impute.decoders import Decoder
from edge_impute.diagnosis import why_no_readings
from edge_impute.errors import UserError
from edge_impute.records import Packet
from edge_impute.sources.file import FileSource

from .traffic import Traffic


def read_packets(path: str, decoder: Decoder) -> Iterator[Packet]:
    with closing(FileSource(path)) as source:
        count = 0
        while (data := source.read()) is not None:
            packets = decoder.feed(data)
            count += len(packets)
            yield from packets
        last = decoder.finish()
        yield from last
        if not count and not last:
            raise UserError(why_no_readings(source, decoder))


def read_log(path: str, decoder: Decoder, period_s: float | None, start: float) -> Traffic:
    """Rows may be in any order. Without stamps, each node's rows are `period_s` apart from `start`."""
    timed: list[tuple[float, Packet]] = []
    rows: Counter[str] = Counter()
    for packet in read_packets(path, decoder):
        if packet.time is None:
            if period_s is None:
                raise UserError(f"{path} has no time stamps; say how far apart its rows are with --period")
            packet.time = start + period_s * rows[packet.node]
        rows[packet.node] += 1
        timed.append((packet.time, packet))
    timed.sort(key=itemgetter(0))

    packets, steps = [], []
    latest: dict[str, tuple[float, Packet]] = {}
    numeric: dict[str, None] = {}
    for time, packet in timed:
        numeric.update((name, None) for name, value in packet.readings.items() if not isinstance(value, str))
        then, before = latest.get(packet.node, (time, packet))
        if time == then and before.readings.keys().isdisjoint(packet.readings):  # a row for each quantity
            before.readings |= packet.readings
            continue
        if time > then:
            steps.append(time - then)
        latest[packet.node] = time, packet
        packets.append((time, packet))
    if not numeric:
        raise UserError(f"{path} holds no numbers")
    return Traffic(packets, list(latest), list(numeric), median_low(steps or [period_s or 1.0]))
