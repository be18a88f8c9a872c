"""The outermost loop: the only place that reads a clock or waits."""

import os
import select
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from operator import itemgetter

from .decoders import Decoder
from .diagnosis import why_no_readings
from .gateway import Gateway
from .records import Flag, Record
from .sinks.file import FileSink
from .sources import Disconnected, Source
from .state import StateFolder

_QUIET_S = 0.005  # a pause this long shows that no backlog is waiting
_LONGEST_SLEEP_S = 60.0
_NOISE_AFTER_S = 2.0
_FIRST_RETRY_S, _LAST_RETRY_S = 0.1, 2.0
_FIRST_SAVE_S, _LONGEST_UNSAVED_S = 600.0, 6 * 3600.0  # often while young, then sparing the SD card
_flag = itemgetter(Record._fields.index("flag"))
_BATCH = 4096  # records; a long outage in a large network is written piece by piece


@contextmanager
def _stop_signals() -> Iterator[int]:
    """A descriptor that becomes readable on a signal to stop, so that no row is cut in half."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)

    def on_signal(number: int, _: object) -> None:
        os.write(writable, b"!")
        signal.signal(number, signal.SIG_DFL)  # a second one ends a gateway whose output is stuck

    hang_up = [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)  # unless under nohup
    before = {
        number: signal.signal(number, on_signal) for number in (signal.SIGTERM, signal.SIGINT, *hang_up)
    }
    try:
        yield readable
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        os.close(readable)
        os.close(writable)


class Loop:
    def __init__(
        self,
        source: Source,
        decoder: Decoder,
        gateway: Gateway,
        sinks: Sequence[FileSink],
        report: Callable[[str], None],
        state: StateFolder | None = None,
    ) -> None:
        self._source, self._decoder, self._gateway = source, decoder, gateway
        self._sinks, self._report = list(sinks), report
        self._start = time.monotonic()
        self._wall_start = time.time()
        self._diagnose_at: float | None = None
        self._bytes = 0
        self._diagnosed = self._understood = False
        self._state, self._save_at = state, _FIRST_SAVE_S
        self.failed = False
        self.written: Counter[Flag] = Counter()

    def run(self, reconnect: bool) -> None:
        """Until the input ends, a signal comes or no output is left."""
        with _stop_signals() as stop:
            self._emit(())
            ended = False
            try:
                ended = self._pump(stop, reconnect)
            finally:
                if ended:
                    self._emit(self._gateway.receive(self._decoder.finish(), *self._clocks()))
                self._emit(self._gateway.finish(ended))
            if self._state and self._understood:
                self.failed |= not self._state.save(self._gateway)
            if not self._understood and (self._bytes or ended) and self._sinks:
                self._diagnose()
                self.failed |= ended

    def _clocks(self) -> tuple[float, float]:
        """A file has no silence: its clocks stand still."""
        return (time.monotonic() - self._start, time.time()) if self._source.live else (0.0, self._wall_start)

    def _pump(self, stop: int, reconnect: bool) -> bool:
        """True if the input ended."""
        retry_s = _FIRST_RETRY_S
        while self._sinks:
            port = self._source.fileno()
            sleep_s = min(
                max(self._gateway.patience_s(), _QUIET_S), _LONGEST_SLEEP_S if port is not None else retry_s
            )
            if self._diagnose_at is not None:
                sleep_s = min(sleep_s, _NOISE_AFTER_S / 4)
            ready = select.select([stop] if port is None else [stop, port], [], [], sleep_s)[0]
            heard = False
            if port in ready:
                try:
                    data = self._source.read()
                except Disconnected:
                    self._decoder.cut()
                    if not reconnect:
                        return True
                    self._report(f"{self._source.name} is gone; waiting for it to come back (Ctrl-C ends)")
                    self._emit(self._gateway.finish(True))
                    retry_s = _FIRST_RETRY_S
                    continue
                if data is None:
                    return True
                heard = self._take(data)
            if stop in ready:
                self._decoder.cut()
                self._emit(self._gateway.receive(self._decoder.finish(), *self._clocks()))
                break
            if port is None:
                retry_s = min(2 * retry_s, _LAST_RETRY_S)
                if self._source.reconnect():
                    self._report(f"{self._source.name} is back")
            if not heard and self._source.live:
                self._emit(self._gateway.wait(*self._clocks()))
                if self._diagnose_at is not None and time.monotonic() > self._diagnose_at:
                    self._diagnose()
        return False

    def _take(self, data: bytes) -> bool:
        """True if the bytes gave a packet, or may be the start of one."""
        monotonic_s, wall_s = self._clocks()
        skipped = sum(self._decoder.skipped.values())
        packets = self._decoder.feed(data, monotonic_s)
        if reply := self._decoder.replies():
            self._source.write(reply)
        self._emit(self._gateway.receive(packets, monotonic_s, wall_s))
        self._bytes += len(data)
        if self._state and packets and monotonic_s >= self._save_at:
            self._state.save(self._gateway)
            self._save_at = monotonic_s + min(monotonic_s, _LONGEST_UNSAVED_S)
        bad = sum(self._decoder.skipped.values()) > skipped
        if self._understood:
            self._diagnose_at = None
        elif self._diagnose_at is None and not self._diagnosed and (bad or self._decoder.is_noise()):
            self._diagnose_at = time.monotonic() + _NOISE_AFTER_S
        return bool(packets) or (self._understood and not bad)

    def _diagnose(self) -> None:
        if not self._diagnosed:
            self._report(why_no_readings(self._source, self._decoder))
        self._diagnosed, self._diagnose_at = True, None

    def _emit(self, records: Iterable[Record]) -> None:
        """A sink that fails is dropped; the others go on."""
        remaining = iter(records)
        while self._sinks:
            batch = list(islice(remaining, _BATCH))
            self._understood |= bool(batch)
            self.written.update(map(_flag, batch))
            for sink in list(self._sinks):
                try:
                    sink.write(batch)
                except OSError as error:
                    self._sinks.remove(sink)
                    if not isinstance(error, BrokenPipeError):  # `| head` has merely seen enough
                        self.failed = True
                        self._report(f"cannot write {sink.name}: {error.strerror}")
            if len(batch) < _BATCH:
                return
