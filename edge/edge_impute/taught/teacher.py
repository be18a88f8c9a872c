"""From a gateway's options to its parameters: a file, or a host."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from ..errors import UserError
from ..options import state_folder
from ..sinks.base import Destination
from .keeper import Keeper, WatchedFile
from .kernel import TaughtKernel, check_method
from .keys import Key
from .probation import Probation


class Teacher:
    def __init__(self, args: Namespace, report: Callable[[str], None]) -> None:
        self._args, self._keeper = args, Keeper(report)
        self._kernel = TaughtKernel(None, capacity=1)  # until the gateway has its own
        if args.sync and (args.params or args.method != "auto"):
            raise UserError(
                "with --sync, the host gives the parameters and their method; drop --params and --method"
            )
        if args.sync:
            self._key = Key(args.sync_key)
            self._keeper = self._probation = Probation(
                Path(state_folder(args), "sync", self._key.name), report
            )
        elif args.params:
            self._keeper = WatchedFile(args.params, report)
        try:
            check_method(args.method, self._keeper.lesson)
        except ValueError as error:
            self.close()
            raise UserError(f"{error}; see --params") from None
        if lesson := self._keeper.lesson:
            method, count = lesson.parameters.method, len(lesson.parameters.rows)
            report(f"running parameters {lesson.version}: {method}, for {count} series")

    def new_kernel(self) -> TaughtKernel:
        self._kernel = TaughtKernel(self._keeper.lesson)
        return self._kernel

    def tend(self) -> bool:
        return self._keeper.tend(self._kernel)

    def open_link(self) -> Destination:
        from ..sinks.sync import SyncDestination

        return SyncDestination(self._args, self._key, self._probation)

    def close(self) -> None:
        self._keeper.say_if_unused(self._kernel)
        self._keeper.close()
