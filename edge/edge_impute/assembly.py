"""Builds a gateway's parts from its options, and runs them."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

from .decoders import Decoder
from .gateway import Gateway
from .heads import HeadLink
from .inputs import Input
from .kernel import METHODS
from .loop import Loop
from .options import refuse_the_idle
from .outputs import Outputs, spare_the_settings
from .screen.names import Names
from .sinks import open_destination
from .sources import Source, open_source
from .summary import summary

Report = Callable[[str], None]


def new_decoder(options: Namespace, report: Report = lambda message: None) -> Decoder:
    return Decoder(
        options.format, options.timezone, options.columns, options.date_order, report, options.packets
    )


def _input(number: int, source: Source, options: Namespace, gateway: Gateway, report: Report) -> Input:
    def about_it(message: str) -> None:
        report(f"{source.name}: {message}" if len(options.sources) > 1 else message)

    network = options.network if options.network is not None else str(number) * (number > 1)
    names = Names(options.allow or (), options.ignore or (), options.aliases, network, report)
    decoder = new_decoder(options, about_it)
    decoder.serve(HeadLink(gateway.kernel, names, source.write, about_it).hear)
    return Input(source, decoder, names, options.once, report)


def run(args: Namespace, report: Report) -> int:
    """Parts that few use are imported only for them, to keep the start quick."""
    link = [Namespace(**vars(args) | {"out": args.sync})] if args.sync else []
    used = args.sources + args.outputs + link
    refuse_the_idle([(each, str(vars(each).get("out") or vars(each).get("mqtt"))) for each in used])
    spare_the_settings(args)
    with ExitStack() as stack:
        locations = teacher = None
        if args.locations:
            from .locations import read_locations

            locations = read_locations(args.locations)
        if args.params or args.sync or args.method not in METHODS:
            from .taught.teacher import Teacher

            teacher = stack.enter_context(closing(Teacher(args, report)))

        def new_gateway() -> Gateway:
            method = teacher.new_kernel() if teacher else args.method
            return Gateway(method, args.period, args.max_gap, locations, True, report, args.series)

        state = None
        if args.state is not None:
            from .state import StateFolder

            state = stack.enter_context(
                closing(StateFolder(args.state, "auto" if teacher else args.method, report))
            )
        gateway = state.load(new_gateway) if state else new_gateway()
        sources = [stack.enter_context(closing(open_source(each, report))) for each in args.sources]
        inputs = [
            _input(at + 1, source, args.sources[at], gateway, report) for at, source in enumerate(sources)
        ]
        outputs = stack.enter_context(closing(Outputs(report)))
        if args.web:
            from .web.server import WebServer

            stack.enter_context(closing(WebServer(args.web, gateway, inputs, outputs, report)))
        destinations = [
            (each, partial(open_destination, each, gateway.describe, report)) for each in args.outputs
        ]
        outputs.open([*destinations, *((each, teacher.open_link) for each in link if teacher)], sources)

        def stay() -> bool:
            if staying := bool(args.web) and not args.once:
                report("the input has ended; the page stays until Ctrl-C")
            return staying

        tend = teacher.tend if teacher else None
        well = Loop(inputs, gateway, outputs, state, tend).run(stay)
        if outputs.written or well:
            report(summary(gateway, inputs, outputs.written))
        return int(not well)
