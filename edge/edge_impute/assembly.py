"""Builds a gateway's parts from its options, and runs them."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

from .decoders import Decoder
from .errors import UserError
from .gateway import Gateway
from .inputs import Input
from .loop import Loop
from .outputs import Outputs
from .screen.names import Names
from .sources import Source, open_source
from .summary import summary

Report = Callable[[str], None]


def new_decoder(options: Namespace, report: Report = lambda message: None) -> Decoder:
    return Decoder(
        options.format, options.timezone, options.columns, options.date_order, report, options.packets
    )


def _input(number: int, source: Source, options: Namespace, report: Report) -> Input:
    def about_it(message: str) -> None:
        report(f"{source.name}: {message}" if len(options.sources) > 1 else message)

    network = options.network if options.network is not None else str(number) * (number > 1)
    names = Names(options.allow or (), options.ignore or (), options.aliases, network, report)
    return Input(source, new_decoder(options, about_it), names, options.once, report)


def _refuse_the_idle(args: Namespace) -> None:
    """An option that would do nothing is a mistake, and can be one that leaves a password unprotected."""
    used = [
        (each, str(vars(each).get("out") or vars(each).get("mqtt")).lower())
        for each in args.sources + args.outputs
    ]
    needs: dict[str, tuple[str, Callable[[Namespace, str], bool]]] = {
        "ca_file": ("an mqtts:// or https:// URL", lambda _, url: "s://" in url),
        "cert_file": ("an mqtts:// or https:// URL", lambda _, url: "s://" in url),
        "key_file": ("--cert-file", lambda each, _: each.cert_file),
        "password_file": ("a user in a URL, as in mqtt://USER@HOST", lambda _, url: "@" in url),
        "token_file": ("an InfluxDB URL", lambda _, url: url.startswith("http")),
        "rotate": ("--out FILE", lambda each, url: "out" in each and url != "-" and "://" not in url),
        "keep": ("--rotate", lambda each, _: each.rotate),
    }
    for option, (what, applies) in needs.items():
        given = [applies(each, url) for each, url in used if getattr(each, option)]
        if given and not any(given):
            raise UserError(f"--{option.replace('_', '-')} needs {what}")


def run(args: Namespace, report: Report) -> int:
    """Parts that few use are imported only for them, to keep the start quick."""
    _refuse_the_idle(args)
    with ExitStack() as stack:
        locations = None
        if args.locations:
            from .locations import read_locations

            locations = read_locations(args.locations)
        new_gateway = partial(
            Gateway, args.method, args.period, args.max_gap, locations, True, report, args.series
        )
        state = None
        if args.state is not None:
            from .state import StateFolder

            state = stack.enter_context(closing(StateFolder(args.state, args.method, report)))
        gateway = state.load(new_gateway) if state else new_gateway()
        sources = [stack.enter_context(closing(open_source(each, report))) for each in args.sources]
        inputs = [_input(at + 1, source, args.sources[at], report) for at, source in enumerate(sources)]
        outputs = stack.enter_context(closing(Outputs(report)))
        if args.web:
            from .web.server import WebServer

            stack.enter_context(closing(WebServer(args.web, gateway, inputs, outputs, report)))
        outputs.open(args.outputs, sources, gateway.describe)

        def stay() -> bool:
            if staying := bool(args.web) and not args.once:
                report("the input has ended; the page stays until Ctrl-C")
            return staying

        well = Loop(inputs, gateway, outputs, lambda: not state or state.save(gateway)).run(stay)
        if outputs.written or well:
            report(summary(gateway, inputs, outputs.written))
        return int(not well)
