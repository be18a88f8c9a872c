"""What the two imputers share as scikit-learn transformers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .columns import Columns, Matrix, as_frame


class TableImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    columns_: Columns

    def transform(self, X: Any) -> Any:
        """A filled copy: a DataFrame for a DataFrame, else an array. A column empty in `fit` stays so."""
        check_is_fitted(self)
        frame = as_frame(self, X, fitting=False)
        with np.errstate(all="ignore"):  # the portable code computes with gaps
            filled = self._fill(self.columns_.encode(frame))
        if isinstance(X, pd.DataFrame):
            return self.columns_.written(frame, filled)
        text = any(isinstance(each, str) for values in self.columns_.categories.values() for each in values)
        return self.columns_.written(frame, filled).to_numpy(object if text else float)

    def _fill(self, matrix: Matrix) -> Matrix:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def column_means(matrix: Matrix) -> Matrix:
    """NaN, and no warning, for an empty column."""
    return pd.DataFrame(matrix).mean().to_numpy(float, copy=True)
