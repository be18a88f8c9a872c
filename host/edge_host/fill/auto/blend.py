"""Learns from pretended gaps how far to follow each opinion, and how wrong the result tends to be."""

from typing import Any

import numpy as np

from ..grid import Mask, Singles
from ..intervals import Calibration
from .clues import Clues

_DEPTHS = (0.7, 1.5, 4.0, 12.0)
_REACHES = (1, 2, 4, 8, 16, 32)  # depths, between the classes of gap that earn trust apart
_CONVINCING = 1.5, 4.5  # standard errors of gain, from where trust begins to where it is whole
_LEAST_FOR_TREES = 4000
_GAPS_FOR_TREES = 300  # trees would learn a few long gaps by heart, so they keep to depths that so many reach


def _robust_fit(x: Singles, y: Singles, weight: Singles, ridge: float) -> Singles:
    """Least absolute error, by reweighting."""
    emphasis = weight
    for _ in range(8):
        weighted = x * emphasis[:, None]
        gains = np.linalg.solve(weighted.T @ x + ridge * np.eye(x.shape[1]), weighted.T @ y).astype(
            np.float32
        )
        emphasis = weight / np.maximum(np.abs(y - x @ gains), 0.05)
    return gains


def _trust(clues: Clues, gain: Singles, count: int) -> Singles:
    """From 0 to 1, by series and depth: how clearly the `gain` over the line stands out from chance.

    Only gaps that are nearly as deep count, and each stretch of time is one piece of evidence.
    """
    trust = []
    for reach in (0.5, *_REACHES):
        deep = clues.depth >= reach / 4
        stretch = clues.step[deep] // int(4 * reach)
        stretches = stretch.max(initial=0) + 1
        gains = np.bincount(clues.series[deep] * stretches + stretch, gain[deep], count * stretches)
        gains = gains.reshape(count, -1)
        own = gains.sum(axis=1) / (np.linalg.norm(gains, axis=1) + 1e-9)
        others = (own.sum() - own) / np.sqrt(max(count - 1, 1))
        trust.append(np.interp(own + others, _CONVINCING, (0, 1)))
    return np.array(trust, np.float32).T


class Blend:
    """A weighted sum of the opinions for each class of gap, then boosted trees for as long as they help."""

    def __init__(self, clues: Clues, truth: Singles, unseen: Mask, count: int, trees: int) -> None:
        """The `unseen` examples are kept from the trees, to judge them and the intervals by."""
        target = (truth - clues.line) / clues.scale
        # Absolute error counts most where a series moves most; the root keeps a few wild cells from ruling.
        usual = np.bincount(clues.series, clues.scale) / np.maximum(np.bincount(clues.series), 1)
        weight = np.sqrt(clues.scale / usual[clues.series]).astype(np.float32)
        self._fit_sum(clues, target, weight, count)
        guess = self._sum(clues)

        depths = np.sort(clues.depth)[::-1]
        enough = np.cumsum(1 / (4 * depths - 1)) >= _GAPS_FOR_TREES
        self._reach = depths[enough.argmax()] if enough.any() else 0
        shallow = clues.depth <= self._reach
        self._trees: Any = None
        if shallow.sum() >= _LEAST_FOR_TREES and 0.05 < unseen[shallow].mean() < 0.6:
            x, rest = _features(clues, guess)[shallow], (target - guess)[shallow]
            self._fit_trees(x, rest, weight[shallow], unseen[shallow], trees)
        unseen = unseen | ~shallow | (self._trees is None)
        guess = self._refined(clues, guess, unseen)

        errors = np.abs(target[unseen] - guess)
        signs = _signs(clues, unseen, guess)
        logs = np.log(errors + 0.3 * errors.mean() + 1e-6)
        self._spread = np.linalg.solve(
            signs.T @ signs + 10 * np.eye(signs.shape[1]), signs.T @ (logs - logs.mean())
        )
        ratios = errors / np.exp(signs @ self._spread)
        self._calibration = Calibration(ratios, clues.series[unseen], clues.depth[unseen], count)

    def estimates(self, clues: Clues) -> Singles:
        """Value, low and high."""
        every = np.ones(len(clues.line), bool)
        guess = self._refined(clues, self._sum(clues), every)
        margin = np.exp(_signs(clues, every, guess) @ self._spread)
        margin *= self._calibration.margins(clues.series, clues.depth)
        return np.asarray(clues.line + clues.scale * np.array([guess, guess - margin, guess + margin]))

    def _fit_sum(self, clues: Clues, target: Singles, weight: Singles, count: int) -> None:
        """Each class and then each series corrects what all agree on, as far as its own gaps show."""

        def correction(x: Singles, rest: Singles, cells: Mask, ridge: float) -> Singles:
            length = 4 * clues.depth[cells].mean() if cells.any() else 1
            return _robust_fit(x[cells], rest[cells], weight[cells], ridge * length)

        x = clues.opinions
        gains = np.zeros(x.shape[1], np.float32)
        gains[:2] = 0.35
        gains += correction(x, target - x @ gains, weight > 0, 30)
        classes, rest = np.digitize(clues.depth, _DEPTHS), target - x @ gains
        self._gains = np.array(
            [gains + correction(x, rest, classes == each, 100) for each in range(len(_DEPTHS) + 1)]
        )
        self._own, self._trust = (
            np.zeros((count, 3), np.float32),
            np.ones((count, len(_REACHES) + 1), np.float32),
        )
        guess = self._sum(clues)
        x = np.column_stack([guess, x[:, 0] - guess, x[:, 1] - guess])
        self._own = np.array(
            [correction(x, target - guess, clues.series == each, 100) for each in range(count)]
        )
        self._trust = _trust(clues, (np.abs(target) - np.abs(target - guess)) * weight, count)

    def _sum(self, clues: Clues) -> Singles:
        x, own = clues.opinions, self._own[clues.series].T
        guess: Singles = np.einsum("ij,ij->i", x, self._gains[np.digitize(clues.depth, _DEPTHS)])
        return np.asarray(
            self._trust[clues.series, np.digitize(clues.depth, _REACHES)]
            * (guess + own[0] * guess + own[1] * (x[:, 0] - guess) + own[2] * (x[:, 1] - guess))
        )

    def _fit_trees(self, x: Singles, rest: Singles, weight: Singles, unseen: Mask, most: int) -> None:
        import lightgbm  # slow to import, and a small file does without

        settings = {
            "objective": "huber",
            "alpha": 0.3,
            "metric": "l1",
            "learning_rate": 1.6 / most**0.5,
            "num_leaves": 31,
            "min_data_in_leaf": 50,
            "feature_fraction": 0.5,
            "max_bin": 31,
            "bin_construct_sample_cnt": 5000,
            "boost_from_average": False,
            "force_col_wise": True,
            "num_threads": 1,
            "verbose": -1,
        }
        seen = lightgbm.Dataset(x[~unseen], rest[~unseen], weight=weight[~unseen])
        check = seen.create_valid(x[unseen], rest[unseen], weight=weight[unseen])
        stop = lightgbm.early_stopping(max(most // 8, 5), verbose=False)
        trees = lightgbm.train(settings, seen, most, [check], callbacks=[stop])
        if trees.best_score["valid_0"]["l1"] < 0.998 * np.average(
            np.abs(rest[unseen]), weights=weight[unseen]
        ):
            self._trees = trees

    def _refined(self, clues: Clues, guess: Singles, cells: Mask) -> Singles:
        refined, shallow = guess.copy(), cells & (clues.depth <= self._reach)
        if self._trees is not None and shallow.any():
            refined[shallow] += self._trees.predict(_features(clues, guess)[shallow], num_threads=1)
        return refined[cells]


def _features(clues: Clues, guess: Singles) -> Singles:
    x = clues.opinions
    return np.column_stack([guess, x[:, :8] - guess[:, None], x[:, 8:], clues.unrest, clues.context])


def _signs(clues: Clues, cells: Mask, guess: Singles) -> Singles:
    disputes = np.abs(clues.opinions[cells, :3] - guess[:, None])
    logs = np.log(np.column_stack([np.abs(guess), disputes, clues.unrest[cells]]) + 0.3)
    return np.column_stack([logs, np.ones_like(guess)])
