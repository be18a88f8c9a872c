"""`StreamImputer`: NI against its twin, and how the cost grows with the network."""

from functools import partial

import numpy as np

from edge_impute import StreamImputer
from edge_impute.portable.network import Network

from .common import SHARED, fastest, lose_packets, show, simulated


def run(names, given, method):
    StreamImputer(names, 600, method, np.inf).run(given)


def steps(names, given, method):
    imputer = StreamImputer(names, 600, method, np.inf)
    for row in given:
        imputer.step(row)


def twin(given):
    imputer = Network(2, given.shape[1] // 2, np.inf)
    for row in given:
        imputer.step(row.reshape(2, -1))


def main():
    path = SHARED / "data/networks/intel.csv"
    if path.exists():
        names = path.read_text().partition("\n")[0].split(",")[1:]
        values, title = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:], "Intel"
    else:
        (names, values), title = simulated(51, 3000), "simulated (no Intel data)"
    given = lose_packets(values, 0.5)
    ours = fastest(partial(run, names, given, "ni"), 5)
    show(f"ni, {title}, 50% of packets lost: cells/s", f"{given.size / ours:,.0f}", "target 2,000,000")
    show("  times the NumPy twin", f"{fastest(partial(twin, given)) / ours:.1f}", "target 20")

    for series in (10, 100, 1000, 10_000):
        names, values = simulated(series // 2, max(2_000_000 // series, 300) // 2)
        given = lose_packets(values[:20_000], 0.2)
        for method in ("auto", "ni"):
            rates = [given.size / fastest(partial(each, names, given, method), 2) for each in (run, steps)]
            show(
                f"{method}, {series} simulated series: million cells/s by run, step",
                "{:.2f}, {:.2f}".format(*np.divide(rates, 1e6)),
            )
