"""What users have stored must open in every release. These samples of simulated data are never remade."""

import gzip
import json
from contextlib import closing
from pathlib import Path

import numpy as np

from edge_host.sync.store import Store
from edge_impute import StreamImputer
from helpers import T0, command, rows
from taught.samples import panel

HERE = Path(__file__).parent


def test_parameters_of_format_1():
    truth = panel(1500).values[-100:, :2]
    given = truth.copy()
    given[70:, 0] = np.nan
    filled = (
        StreamImputer(["0/level", "1/level"], 60, "gamma-plstm", params=HERE / "parameters-1")
        .run(given)
        .value
    )
    assert np.abs(filled - truth)[70:, 0].mean() < 0.5 * np.abs(truth[69, 0] - truth[70:, 0]).mean()


def test_a_store_of_version_1(tmp_path):
    (tmp_path / "store").write_bytes(gzip.decompress((HERE / "store-1.sqlite.gz").read_bytes()))
    with closing(Store(tmp_path / "store")) as store:
        assert [(each.name, each.received) for each in store.gateways()] == [("barn", 2)]
        assert [(name, cells["value"].tolist()) for name, cells in store.measured("barn", 9, 9)] == [
            (("7", "temperature"), [21.5])
        ]


def test_a_state_of_version_1(tmp_path):
    (tmp_path / "auto.npz").write_bytes(gzip.decompress((HERE / "state-1.npz.gz").read_bytes()))
    values = panel(1500).values
    packets = [
        {"time": T0 + 60 * epoch, "node": node, "level": values[epoch, node]}
        for epoch, node in ((300, 0), (300, 1), (301, 1), (302, 0))
    ]
    run = command(
        "edge-impute", "--file", "-", "--state", tmp_path, stdin="\n".join(map(json.dumps, packets)).encode()
    )
    fill = next(each for each in rows(run.stdout) if each["flag"] == "filled")
    assert (fill["node"], b"damaged" in run.stderr) == ("0", False)
    assert float(fill["low"]) < values[301, 0] < float(fill["high"])
