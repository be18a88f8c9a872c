"""Independent cases on several cores."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

Result = TypeVar("Result")


def in_parallel(
    title: str, function: Callable[..., Result], cases: Iterable[tuple[Any, ...]], jobs: int | None
) -> list[Result]:
    """In order, with a progress bar if there is a terminal. `jobs=None` takes every core."""
    calls = [delayed(function)(*case) for case in cases]
    results = Parallel(jobs or -1, return_as="generator")(calls)
    return list(tqdm(results, title, len(calls), leave=False, disable=None))
