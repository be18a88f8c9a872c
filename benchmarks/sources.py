"""Every live method through the command, from a serial port and from a broker, in CPU time. Linux only."""

import json
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from edge_impute.sinks.times import iso_time
from firmware_sim.pty_link import PtyLink

from .common import BIN, process_cpu_s, show
from .kernel import LIVE_METHODS, packets, untrained

SIZES = ((10, 5000), (1000, 60), (10_000, 30), (1000, 600))  # series and epochs
_SINGLY = 3000  # packets


@cache
def lines(series, epochs):
    given = packets(series, epochs, aligned=False)
    return [
        (each.node, json.dumps({"time": iso_time(round(each.time, 3)), "node": each.node} | each.readings))
        for each in given
    ]


@contextmanager
def running(folder, method, series, *source):
    """Gives a function that sends lines, and returns the gateway's microseconds for each reading."""
    out, options = folder / "out.csv", ["--method", method]
    if method == "gamma-plstm":
        (folder / "parameters").write_bytes(untrained(series))
        options += ["--params", folder / "parameters"]

    def has_written(mark):
        with out.open("rb") as file:
            file.seek(max(out.stat().st_size - 1000, 0))
            return mark.encode() in file.read()

    def timed(send, given):
        before, mark = process_cpu_s(gateway.pid), f"mark{time.monotonic_ns()}"
        send([*given, (mark, json.dumps(json.loads(given[-1][1]) | {"node": mark}))])
        while not has_written(mark):
            assert gateway.poll() is None
            time.sleep(0.02)
        return (process_cpu_s(gateway.pid) - before) / (2 * len(given)) * 1e6

    with subprocess.Popen(
        [BIN / "edge-impute", *source, "--out", out, *options], stderr=subprocess.PIPE
    ) as gateway:
        try:
            while "--mqtt" in source and b"subscribed" not in gateway.stderr.readline():
                assert gateway.poll() is None
            yield timed
        finally:
            gateway.kill()
    out.unlink()


def by_port(folder, method, series, epochs):
    """All at once, and then some with a pause after each, as a radio brings them."""

    def at_once(given):
        port.write("".join(f"{line}\n" for _, line in given).encode())

    def singly(given):
        for each in given:
            at_once([each])
            time.sleep(0.0005)

    given = lines(series, epochs)
    with (
        closing(PtyLink(str(folder / "mote"))) as port,
        running(folder, method, series, "--port", folder / "mote") as timed,
    ):
        port.wait_for_reader()
        time.sleep(0.3)
        return timed(at_once, given[:-_SINGLY]), timed(singly, given[-_SINGLY:])


def by_broker(folder, method, series, epochs, broker, peer):
    def publish(given):
        for at, (node, line) in enumerate(given):
            sent = peer.client.publish(f"sensors/{node}", line)
            if at % 1000 == 0:
                sent.wait_for_publish()

    with running(folder, method, series, "--mqtt", f"{broker.url}/sensors") as timed:
        return timed(publish, lines(series, epochs))


def main(methods=LIVE_METHODS):
    from servers import Mosquitto, Peer

    print("Microseconds a reading, 20% lost, out of step: by port, by port one packet at a time, by MQTT")
    with (
        tempfile.TemporaryDirectory() as name,
        Mosquitto(folder := Path(name)) as broker,
        Peer(broker, "none") as peer,
    ):
        for method in methods:
            for size in SIZES:
                figures = *by_port(folder, method, *size), by_broker(folder, method, *size, broker, peer)
                show(
                    "{}, {:,} series, {:,} epochs".format(method, *size),
                    "{:.0f}, {:.0f}, {:.0f}".format(*figures),
                )
