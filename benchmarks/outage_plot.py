"""Draws docs/outage.png: `python -m benchmarks outage_plot`.

The outage is not picked by eye. It is the day-long one, of all motes' temperatures on one day, whose error
is the median.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.dates import ConciseDateFormatter

from edge_impute import StreamImputer

from .common import SHARED

START, LENGTH = 144 * 8 + 36, 144  # from 06:00 on the ninth day, for a day


def main():
    frame = pd.read_csv(SHARED / "data/networks/intel.csv", index_col=0, parse_dates=True)[
        : START + LENGTH + 48
    ]
    truth, gap, trials = frame.to_numpy(), slice(START, START + LENGTH), []
    for column, name in enumerate(frame):
        if name.endswith("/temperature") and np.isfinite(truth[START - 1 : gap.stop, column]).mean() > 0.95:
            given = truth.copy()
            given[gap, column] = np.nan
            result = StreamImputer(frame.columns, 600, max_gap_s=np.inf).run(given)
            trials.append((np.nanmean(np.abs(result.value - truth)[gap, column]), column, result))
    error, column, result = sorted(trials, key=lambda trial: trial[0])[len(trials) // 2]

    figure, axes = plt.subplots(figsize=(9, 3.4), layout="constrained")
    series, times = frame.iloc[:, column], frame.index[gap]
    last = series[:START].dropna().iloc[-1]
    axes.plot(series[START - 72 : START], "k", label="measured")
    axes.plot(series[gap.stop :], "k")
    axes.plot(series[gap], "k:", label="withheld")
    axes.plot(times, result.value[gap, column], "C0", label=f"filled live (error {error:.2f} °C)")
    axes.fill_between(
        times, result.low[gap, column], result.high[gap, column], alpha=0.2, label="90% interval"
    )
    axes.plot(
        times, [last] * LENGTH, "C1--", label=f"last value (error {(series[gap] - last).abs().mean():.2f} °C)"
    )
    axes.set(ylabel="°C", title=f"Intel Berkeley lab, mote {series.name.split('/')[0]}: a day withheld")
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.legend(frameon=False, fontsize=9)
    figure.savefig(Path(__file__).parent.parent / "docs/outage.png", dpi=100)
