"""Sends bytes at the times they are due, to a pseudo-terminal or to standard output."""

import math
import sys
import time
from collections.abc import Callable, Iterable

BATCH_BYTES = 1 << 14


def to_stdout(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def play(
    transmissions: Iterable[tuple[float, bytes]],
    speed: float,
    write: Callable[[bytes], None],
    batch_bytes: int = BATCH_BYTES,
) -> None:
    batch = bytearray()
    origin: tuple[float, float] | None = None
    for due, data in transmissions:
        if speed < math.inf:
            origin = origin or (due, time.monotonic())
            send_at = origin[1] + (due - origin[0]) / speed
            if send_at > time.monotonic():
                write(bytes(batch))
                batch.clear()
                time.sleep(max(send_at - time.monotonic(), 0))
        batch += data
        if len(batch) >= batch_bytes:
            write(bytes(batch))
            batch.clear()
    write(bytes(batch))
