"""The PCA mean's experiment: RMSE on four tables, with 5 to 55% of the cells deleted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import minmax_scale

from ..tables.pca_mean import PCAMeanImputer
from .claims import Claim, as_a_rule, listed
from .lab import Lab, Row, cases, deletion, timed

TABLES = ("spectf", "wine", "glass", "arrhythmia")
RATES = [percent / 100 for percent in range(5, 60, 5)]
METHODS = {
    "paper": PCAMeanImputer(),
    "baseline": PCAMeanImputer("none"),
    "reconstruction": PCAMeanImputer("reconstruction"),
    "column mean": SimpleImputer(keep_empty_features=True),
}


def trial(name: str, frame: pd.DataFrame, rate: float, seed: int) -> list[Row]:
    truth, lost = minmax_scale(frame), deletion(frame, rate, seed).to_numpy()
    rows = []
    for method, imputer in METHODS.items():
        filled, seconds = timed(imputer.fit_transform, np.where(lost, np.nan, truth))
        error = np.sqrt(np.nanmean((filled - truth)[lost] ** 2))
        rows.append({"data": name, "rate": rate, "method": method, "RMSE": error, "seconds": seconds})
    return rows


def claims(lab: Lab) -> Iterator[Claim]:
    tables = {name: lab.table(name)[0].select_dtypes(float) for name in TABLES}
    results = lab.run("pca-mean", trial, cases(tables, lab.some(RATES), lab.seeds(10)))
    lab.plot("pca-mean", results, "rate", "RMSE", "method")
    error = results.pivot_table("RMSE", ["data", "rate"], "method")
    yield as_a_rule(
        "It beats the plain mean of the block",
        error["paper"] < error["baseline"],
        f"RMSE: {listed(error.mean()[list(METHODS)], '.3f')}",
    )
    rise = (error.groupby("data").max() - error.groupby("data").min()).loc[["wine", "glass"]]
    yield as_a_rule(
        "Its error is clearly flatter (10%) across rates on Wine and Glass",
        rise["paper"] < 0.9 * rise["baseline"],
        f"range over the baseline's: {listed(rise['paper'] / rise['baseline'], '.2f')}",
    )
    spectf = results[results["data"] == "spectf"].groupby("method")[["RMSE", "seconds"]].mean()
    ratio = spectf.T["paper"] / spectf.T["baseline"]
    yield Claim(
        "On SPECTF it costs more and gains nothing",
        f"over the baseline's: {listed(ratio, '.2f')}",
        ratio["RMSE"] > 0.98 and ratio["seconds"] > 1,
    )
