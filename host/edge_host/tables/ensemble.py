"""MIEC's steps, which `MIECClassifier` and the comparison with single imputation share."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone

from .columns import Matrix
from .features import Features
from .prefill import PREFILLERS


class Copies:
    """Pre-fillers, fitted on a training table. `gaps` are that table's."""

    def __init__(
        self,
        frame: pd.DataFrame,
        prefillers: Iterable[str] = PREFILLERS,
        categorical: Collection[int | str] | None = None,
    ) -> None:
        self.features = Features(frame, categorical)
        rows = self.features.of(frame)
        self.gaps = np.isnan(rows)
        self._prefillers = [PREFILLERS[name]().fit(rows) for name in prefillers]

    def of(self, frame: pd.DataFrame) -> list[Matrix]:
        """The features of any rows, as each pre-filler completes them."""
        rows = self.features.of(frame)
        if not np.isnan(rows).any():
            return [rows] * len(self._prefillers)
        with config_context(
            working_memory=16, transform_output="default"
        ):  # MiB; KNNImputer would take 1,024
            return [each.transform(rows) for each in self._prefillers]


def trained(estimator: Any, copies: Sequence[Matrix], labels: NDArray[Any]) -> list[Any]:
    """A clone for each copy. A table without gaps has only one copy, and needs only one."""
    first = clone(estimator).fit(copies[0], labels)
    return [first if each is copies[0] else clone(estimator).fit(each, labels) for each in copies]


def votes(estimators: Sequence[Any], copies: Sequence[Matrix]) -> NDArray[Any]:
    """By estimator and row."""
    return np.array([each.predict(copy) for each, copy in zip(estimators, copies, strict=True)])


def vote_shares(cast: NDArray[Any], classes: NDArray[Any]) -> Matrix:
    """By row and class. Its `argmax` gives a tie to the first class."""
    shares: Matrix = (cast[:, :, None] == classes).mean(axis=0)
    return shares
