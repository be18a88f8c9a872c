"""One module for each `edge-host` command, with `add_arguments(parser)` and `run(args)`."""

import sys


def report(message: str) -> None:
    print(f"edge-host: {message}", file=sys.stderr, flush=True)
