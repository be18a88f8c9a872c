"""The papers' table methods: LKNNI against scikit-learn's imputer, the others by size, and both live."""

import time
import tracemalloc

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from edge_host import LKNNImputer, MIECClassifier, PCAMeanImputer
from edge_impute import StreamImputer
from edge_impute.portable.window import METHODS

from .common import SHARED, show


def table():
    """A title, the attributes scaled to 0..1, and the classes."""
    path = SHARED / "data/tables/dry-bean.csv"
    if path.exists():
        frame = pd.read_csv(path)
        return "dry-bean", minmax_scale(frame.iloc[:, :-1]), frame["class"].to_numpy(str)
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(13_611, 3))
    values = causes @ rng.normal(size=(3, 16)) + rng.normal(0, 0.2, (13_611, 16))
    return "simulated (no dry-bean data)", minmax_scale(values), causes.argmax(axis=1)


def cpu(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def peak_mb(work, *arguments):
    tracemalloc.start()
    work(*arguments)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 1e6


@threadpool_limits.wrap(1)
def main():
    title, truth, labels = table()
    lost = np.random.default_rng(0).random(truth.shape) < 0.2
    given, seconds = np.where(lost, np.nan, truth), {}
    print(f"{title}, 20% of cells deleted, one thread")
    for imputer in (KNNImputer(), LKNNImputer(), PCAMeanImputer()):
        name = type(imputer).__name__
        filled, seconds[name] = cpu(imputer.fit_transform, given)
        error = (filled - truth)[lost]
        show(f"{name}: CPU seconds", f"{seconds[name]:.2f}")
        show("  RMSE, MAE", f"{np.sqrt(np.mean(error**2)):.4f}, {np.abs(error).mean():.4f}")
        peaks = [peak_mb(imputer.fit_transform, given[::step]) for step in (4, 2, 1)]
        show("  peak MB on a quarter, half and all of the rows", ", ".join(f"{each:.0f}" for each in peaks))
    ratio = seconds["KNNImputer"] / seconds["LKNNImputer"]
    show("LKNNImputer: times as fast as KNNImputer", f"{ratio:.1f}", "target 2, at no higher RMSE")
    model = MIECClassifier(KNeighborsClassifier())
    fits = [cpu(model.fit, given[::step], labels[::step])[1] for step in (16, 4, 1)]
    show("MIECClassifier.fit: CPU seconds on 1/16, 1/4 and all", ", ".join(f"{each:.1f}" for each in fits))
    live()


def live():
    for path in sorted(
        set(SHARED.glob("data/networks/*.csv")) - set(SHARED.glob("data/networks/*-masked.csv"))
    ):
        frame = pd.read_csv(path, index_col=0)
        given = np.where(np.random.default_rng(0).random(frame.shape) < 0.2, np.nan, frame)
        last, *others = (
            np.nanmean(np.abs(StreamImputer(frame, 60, method, np.inf).run(given).value - frame.to_numpy()))
            for method in ("last", "auto", "ni", *METHODS)
        )
        show(
            f"{path.stem}, 20% deleted: MAE over last's of auto, ni, {', '.join(METHODS)}",
            ", ".join(f"{each / last:.2f}" for each in others),
        )
