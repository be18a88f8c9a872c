"""The single runs of MIEC's experiments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..tables.compare import CLASSIFIERS, held_out_predictions, stratified_folds
from ..tables.ensemble import Copies
from ..tables.prefill import PREFILLERS
from ..tables.revision import revised
from .lab import Row, deletion

Table = tuple[pd.DataFrame, Any]

LARGE = 5000  # rows; such a table is run once, with three folds


def fill_trial(name: str, table: Table, rate: float, seed: int) -> list[Row]:
    frame, labels = table
    given = frame.mask(deletion(frame, rate, seed))
    copies = Copies(given)
    truth = copies.features.of(frame)[copies.gaps]
    return [
        {"data": name, "rate": rate, "prefiller": prefiller, "method": prefix + prefiller}
        | {"NRMSE": np.sqrt(np.mean((filled[copies.gaps] - truth) ** 2)) / truth.std()}
        for prefiller, plain in zip(PREFILLERS, copies.of(given), strict=True)
        for prefix, filled in (("", plain), ("R-", revised(plain, copies.gaps, labels)))
    ]


def class_trial(
    name: str, table: Table, rate: float, seed: int, folds: int, names: Sequence[str]
) -> list[Row]:
    """With a rate of 0, nothing is deleted and boosting takes part."""
    frame, labels = table
    given = frame.mask(deletion(frame, rate, seed)) if rate else frame
    classifiers = {each: CLASSIFIERS[each]() for each in names}
    predicted = pd.concat(
        held_out_predictions(given, labels, fold, classifiers, boosting=not rate)
        for fold in stratified_folds(labels, min(folds, 3) if len(frame) > LARGE else folds, seed)
    )
    accuracy = predicted.sort_index().eq(labels, axis=0).mean().rename("accuracy").reset_index()
    return [{"data": name, "rate": rate} | dict(row) for _, row in accuracy.iterrows()]
