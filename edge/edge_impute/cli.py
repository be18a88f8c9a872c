"""The `edge-impute` command."""

import argparse
import gc
import os
import stat
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial

from . import options
from .decoders import FORMATS, Decoder
from .errors import UserError
from .gateway import Gateway
from .kernel import METHODS
from .locations import read_locations
from .loop import Loop
from .sinks import ROW_FORMATS, open_sink
from .sources import Source
from .sources.file import FileSource
from .sources.serial_port import SerialSource
from .state import StateFolder
from .summary import summary


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import

        print("edge-impute", version("edge-impute"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="edge-impute",
        description="Passes on sensor readings, and fills and flags the lost ones as they fall due.",
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--port", metavar="DEVICE", help="the base station's serial port, such as /dev/ttyUSB0"
    )
    source.add_argument("--file", metavar="LOG", help="a log, gzipped or not; - is standard input")
    add = parser.add_argument
    add("--baud", type=options.positive_int, default=115200, help="default: %(default)s")
    add("--once", action="store_true", help="end when the port goes away, instead of waiting for it")
    add("--format", choices=FORMATS, default="auto", help="default: recognise it")
    options.add_reading_options(parser)
    add("--period", type=options.period_s, metavar="TIME", help="of every series (default: learn each one's)")
    add(
        "--max-gap",
        type=options.duration_s,
        metavar="TIME",
        help="longest gap to fill, or inf (default: 1h or 6 periods, whichever is longer)",
    )
    add("--method", choices=METHODS, default="auto", help="default: %(default)s")
    add("--state", metavar="DIR", help="keep what was learned here, across restarts")
    add("--locations", metavar="FILE", help="a node and its coordinates on each line, for ni")
    add(
        "--out",
        action="append",
        metavar="FILE",
        help="append here; may be repeated (default: -, standard output)",
    )
    add("--out-format", choices=ROW_FORMATS, help="default: jsonl for a name ending in .jsonl, else csv")
    add("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser


def _report(message: str) -> None:
    with suppress(OSError):  # a closed terminal must not stop the readings
        print(f"edge-impute: {message}", file=sys.stderr, flush=True)


def _run(args: argparse.Namespace, stack: ExitStack) -> int:
    locations = read_locations(args.locations) if args.locations else None
    state = (
        stack.enter_context(closing(StateFolder(args.state, args.method, _report)))
        if args.state is not None
        else None
    )
    source: Source
    files = []
    if args.port is not None:
        source = SerialSource(args.port, args.baud)
    else:
        source = FileSource(args.file)
        files.append(source.status)
    stack.enter_context(closing(source))
    sinks = [stack.enter_context(closing(open_sink(each, args.out_format))) for each in args.out or ["-"]]
    for sink in sinks:
        if stat.S_ISREG(sink.status.st_mode) and any(os.path.samestat(sink.status, each) for each in files):
            raise UserError(f"{sink.name} is already the input or another output; choose another --out")
        files.append(sink.status)

    decoder = Decoder(args.format, args.timezone, args.columns, args.date_order, _report)
    if args.port is not None:
        decoder.cut()  # the port may have been opened in mid-line
    new_gateway = partial(Gateway, args.method, args.period, args.max_gap, locations, source.live, _report)
    gateway = state.load(new_gateway) if state else new_gateway()
    loop = Loop(source, decoder, gateway, sinks, _report, state)
    gc.set_threshold(20_000)  # a chunk's packets and records die together, and need no search for cycles
    loop.run(reconnect=not args.once)
    if loop.written or not loop.failed:
        _report(summary(gateway, decoder, loop.written))
    return int(loop.failed)


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        with ExitStack() as stack:
            return _run(args, stack)
    except UserError as error:
        _report(str(error))
        return 1
    except KeyboardInterrupt:  # before the loop has begun
        return 130
