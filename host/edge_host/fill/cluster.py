"""Blocks on a Dask cluster. Its workers need this package, and none of the files."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from edge_impute.errors import UserError

_PATIENCE_S = 20


@contextmanager
def connected(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many blocks keep it busy. Dask gives a dead worker's blocks to another."""
    try:
        import distributed
    except ImportError:
        raise UserError(
            "--scheduler needs Dask; in the project's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        client = distributed.Client(address, timeout=_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE_S)
        except TimeoutError:
            raise UserError(
                f"the scheduler at {address} has no workers; start one with: dask worker {address}"
            ) from None
        try:
            yield client.get_executor(pure=False), 2 * sum(client.nthreads().values())
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise UserError(f"the cluster gave up on a block: {error}") from None
