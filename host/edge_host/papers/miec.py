"""MIEC's experiments: on complete tables with cells deleted, and on tables that came incomplete."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..tables.compare import BOOSTING, CLASSIFIERS, MIEC, UNREVISED
from ..tables.prefill import PREFILLERS
from .claims import Claim, as_a_rule, listed, markdown
from .lab import Lab, cases
from .miec_trials import LARGE, Table, class_trial, fill_trial

HARDEST = ("wine", "ecoli", "haberman", "vertebral")
COMPLETE = (*HARDEST, "coimbra", "glass", "parkinsons", "wdbc", "dry-bean", "raisin")
INCOMPLETE = ("horse-colic", "lung-cancer", "primary-tumor", "arrhythmia", "ozone", "ilpd")
RATES = (0.01, 0.05, 0.1, 0.2)
REPORTED = {"knn": 0.7951, "svm": 0.7503, "logistic": 0.8503, "forest": 0.9, "tree": 0.9}


def _repeated(lab: Lab, tables: dict[str, Table], repeats: int, *rest: Any) -> list[tuple[Any, ...]]:
    every = cases(tables, lab.some(RATES), lab.seeds(repeats))
    return [(*case, *rest) for case in every if case[3] == 0 or len(case[1][0]) <= LARGE]


def _on_fills(lab: Lab, tables: dict[str, Table]) -> Iterator[Claim]:
    results = lab.run("miec-fills", fill_trial, _repeated(lab, tables, 100))
    lab.plot("miec-fills", results, "rate", "NRMSE", "method")
    error = results.pivot_table("NRMSE", ["data", "rate"], "method")
    ratio = pd.DataFrame({each: error[f"R-{each}"] / error[each] for each in PREFILLERS})
    for text, group, limit in (
        ("Revision lowers NRMSE for the mean and the median", ["mean", "median"], 1),
        ("Revision lowers NRMSE for KNN", ["knn"], 1),
        ("For SWAI and ISVD it lowers NRMSE slightly, or leaves it (within 5%)", ["swai", "isvd"], 1.05),
    ):
        yield as_a_rule(
            text, ratio[group] < limit, f"after over before: {listed(ratio[group].mean(), '.2f')}"
        )
    largest = error.groupby("data").mean().mean(axis=1).nlargest(4)
    yield as_a_rule(
        "NRMSE is largest on ecoli, haberman, vertebral and wine",
        largest.index.isin(HARDEST),
        listed(largest, ".2f"),
    )


def _on_deleted(lab: Lab, tables: dict[str, Table], folds: int) -> Iterator[Claim]:
    results = lab.run("miec-deleted", class_trial, _repeated(lab, tables, 3, folds, ["knn"]))
    lab.plot("miec-deleted", results, "rate", "accuracy", "method")
    accuracy = results.pivot_table("accuracy", ["data", "rate"], "method")
    gain = accuracy[list(PREFILLERS)].rdiv(accuracy[MIEC], axis=0) - 1
    yield as_a_rule(
        "With a KNN classifier it beats single imputation in 198 of 200 cases",
        gain > 1e-12,
        f"mean ImproveRate {gain.to_numpy().mean():+.2%}",
        share=0.99,
    )
    most = gain.groupby("data").mean().mean(axis=1).nlargest(2)
    yield as_a_rule(
        "It gains most on raisin and wine", most.index.isin(["raisin", "wine"]), listed(most, "+.2%")
    )


def _side_by_side(results: pd.DataFrame) -> str:
    rows = []
    for name, part in results.groupby("data", sort=False):
        percent = 100 * part.pivot(index="classifier", columns="method", values="accuracy")
        alone = percent[list(PREFILLERS)].T
        cells = [
            f"{percent[MIEC][each]:.1f} ({alone[each].min():.1f} to {alone[each].max():.1f})"
            for each in CLASSIFIERS
        ]
        rows.append([name, *cells, f"{percent[BOOSTING].max():.1f}"])
    title = "Accuracy in percent of MIEC, with the range of the five single imputations, on the same folds:"
    return f"{title}\n\n{markdown(['Table', *CLASSIFIERS, 'gradient boosting, no fill'], rows)}"


def _on_incomplete(lab: Lab, folds: int) -> Iterator[Claim]:
    tables = {name: lab.table(name) for name in (INCOMPLETE[:1] if lab.quick else INCOMPLETE)}
    results = lab.run("miec-incomplete", class_trial, cases(tables, [0], [0], [folds], [list(CLASSIFIERS)]))
    lab.plot(
        "miec-incomplete", results.replace({"classifier": {"": "none"}}), "classifier", "accuracy", "method"
    )
    lab.notes.append(_side_by_side(results))
    accuracy = results[results["method"] != BOOSTING].pivot_table(
        "accuracy", ["classifier", "data"], "method"
    )
    mean = accuracy.groupby("classifier").mean()
    for name, reported in REPORTED.items():
        ours = mean[MIEC][name]
        yield Claim(
            f"Mean accuracy with `{name}` reaches {100 * reported:g}%", f"{ours:.1%}", ours >= reported
        )
    for text, other in (
        ("With all five classifiers, mean accuracy is above any single imputation's", mean[list(PREFILLERS)]),
        ("With all five, revision raises the vote's mean accuracy", mean[[UNREVISED]]),
    ):
        lead = 100 * (mean[MIEC] - other.max(axis=1))
        yield as_a_rule(text, lead > 0, f"lead in points: {listed(lead, '+.1f')}", share=1)
    two = accuracy.loc[["svm", "logistic"]]
    yield as_a_rule(
        "With `svm` and `logistic`, it does so on 7 of 10 tables", two[MIEC] > two[UNREVISED], share=0.7
    )


def claims(lab: Lab) -> Iterator[Claim]:
    tables, folds = {name: lab.table(name) for name in lab.some(COMPLETE)}, 2 if lab.quick else 10
    yield from _on_fills(lab, tables)
    yield from _on_deleted(lab, tables, folds)
    yield from _on_incomplete(lab, folds)
