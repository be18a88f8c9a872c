"""The longest that one call holds up a gateway of 1,000 simulated series, in its thread's CPU time."""

import gc
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_impute.gateway import Gateway
from edge_impute.kernel import METHODS
from edge_impute.taught.kernel import TaughtKernel
from edge_impute.taught.probation import Probation

from .common import show
from .kernel import PERIOD_S, packets, untrained

SERIES, TARGET_MS = 1000, 50
_FULL_TRACE = 700  # epochs, by when `auto` has chosen neighbours on its longest history


def longest_calls(gateway, epochs, aligned, tend=lambda epoch: None):
    """Milliseconds by kind of call. Nodes that are in step are all heard in one call."""
    longest, now_s, first_s = defaultdict(float), 0.0, None
    gc.freeze()  # a gateway has none of the simulation's objects to look through

    @contextmanager
    def timed(kind):
        start = time.thread_time()
        yield
        longest[kind] = max(longest[kind], 1e3 * (time.thread_time() - start))

    for stamp, group in groupby(packets(SERIES, epochs, aligned), lambda packet: packet.time):
        first_s, together = first_s or stamp, list(group)
        while (wake_s := now_s + max(gateway.patience_s(), 0.005)) < stamp - first_s:
            now_s = wake_s
            with timed("wait"):
                list(gateway.wait(now_s, first_s + now_s))
        now_s = max(now_s, stamp - first_s)
        with timed("receive"):
            list(gateway.receive(together, now_s, first_s + now_s))
        for _ in range(PERIOD_S if aligned else 1):  # an idle loop has a turn each second
            with timed("tend"):
                tend(int(now_s // PERIOD_S))
    return [longest[kind] for kind in ("receive", "wait", "tend")]


def with_a_host(aligned, folder):
    """It starts with parameters and is sent two more sets. Being untrained, they lose their contests."""
    said, offers = [], [(60, untrained(SERIES, 2)), (62, untrained(SERIES, 3))]
    keeper = Probation(folder, said.append)
    keeper.offer(untrained(SERIES))
    kernel = TaughtKernel(keeper.lesson)

    def tend(epoch):
        if offers and epoch >= offers[0][0]:
            with ThreadPoolExecutor() as link:  # as in a gateway, another thread reads and checks them
                link.submit(keeper.offer, offers.pop(0)[1]).result()
        keeper.tend(kernel)

    longest = longest_calls(Gateway(kernel), 120, aligned, tend)
    if not any("went back" in each for each in said):
        raise RuntimeError("no contest was lost, so the way back has not been timed")
    return longest


def main():
    print(f"Longest call in ms, {SERIES:,} series: receive, wait, tend")
    for aligned in (True, False):
        found = {
            method: longest_calls(Gateway(method), _FULL_TRACE if method == "auto" else 60, aligned)[:2]
            for method in METHODS
        }
        with TemporaryDirectory() as folder:
            found["gamma-plstm from a host"] = with_a_host(aligned, Path(folder))
        for method, longest in found.items():
            label = f"  {method}, {'in' if aligned else 'out of'} step"
            show(label, ", ".join(f"{each:.1f}" for each in longest), f"target {TARGET_MS}")
