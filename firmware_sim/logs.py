"""A log as traffic. The gateway's own decoders read it, or else the host's readers, if they are installed."""

import argparse
import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from importlib.util import find_spec
from operator import itemgetter
from statistics import median_low

from edge_impute.decoders import Decoder
from edge_impute.decoders.stamps import AMBIGUOUS_DATE
from edge_impute.diagnosis import skipped_packets, why_no_readings
from edge_impute.errors import UserError
from edge_impute.records import Packet
from edge_impute.sources.file import FileSource

from .traffic import Traffic

_HOSTS = (".parquet", ".pq", ".xlsx", ".xlsm")
Report = Callable[[str], None]


def _packets(args: argparse.Namespace, report: Report) -> Iterable[Packet]:
    if os.path.isdir(args.log) or args.log.lower().endswith(_HOSTS):
        return _hosts_packets(args, report)
    notices: list[str] = []
    decoder = Decoder("auto", args.timezone, args.columns, args.date_order, notices.append)
    with closing(FileSource(args.log)) as source:
        packets = [packet for data in iter(source.read, None) for packet in decoder.feed(data)]
    packets += decoder.finish()
    if AMBIGUOUS_DATE in decoder.skipped and not source.live and find_spec("pyarrow"):
        return _hosts_packets(args, report)  # which can tell the order from the whole file
    if not packets:
        raise UserError(why_no_readings(source, decoder))
    for notice in notices + [f"{args.log}: {skipped_packets(decoder)}"] * bool(decoder.skipped):
        report(notice)
    return packets


def _hosts_packets(args: argparse.Namespace, report: Report) -> Iterable[Packet]:
    if not find_spec("pyarrow"):
        raise UserError(
            f"{args.log} needs the host's readers; in the project's folder: pip install '.[host]'"
        )
    from edge_host.files.formats import find_files
    from edge_host.files.packets import read_packets
    from edge_host.files.sheets import Source

    files = find_files([args.log])
    return read_packets(
        [Source(path, args.timezone, args.date_order, args.columns) for path in files], report
    )


def read_log(args: argparse.Namespace, report: Report) -> Traffic:
    """Rows may be in any order. Without stamps, each node's rows are `--period` apart from `--start`."""
    path, period_s, start = args.log, args.period, args.start
    timed: list[tuple[float, Packet]] = []
    rows: Counter[str] = Counter()
    for packet in _packets(args, report):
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
