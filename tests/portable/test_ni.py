"""The twin, against values worked out by hand and under real MicroPython with ulab."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from edge_impute.portable.network import Network
from edge_impute.portable.ni import NI, greedy_order, weighted_mean
from helpers import ROOT, hide, network, require

MICROPYTHON = ROOT / "build/micropython/node_modules/@micropython/micropython-webassembly-pyscript"


def test_greedy_order_on_a_path_of_three():
    similarity = np.array([[0, 0.99, 0], [0.99, 0, 0.9], [0, 0.9, 0]])
    assert list(greedy_order(similarity, 1 - np.array([0.9, 0, 0.91]), [0, 1, 2])) == [2, 0, 1]


def test_the_weighted_mean():
    assert weighted_mean(np.array([0.9, 1]), np.array([10.0, 20.0])) == pytest.approx(15.263158)


@pytest.mark.parametrize("kind", ["history", "space", "attributes"])
def test_each_similarity_alone_finds_the_neighbours(kind):
    near = np.array([0.0, 1.0, 2.0, 20.0])  # distances 0.05 and 0.1 of the widest
    imputer = NI(4, near.reshape(4, 1) if kind == "space" else None)
    imputer.step(near if kind == "history" else np.array([5.0, np.nan, np.nan, np.nan]), [])
    filled = imputer.step(np.array([np.nan, 10.0, 20.0, 99.0]), [0], [near] if kind == "attributes" else [])
    assert filled[0] == pytest.approx((10 / 1.05 + 20 / 1.1) / (1 / 1.05 + 1 / 1.1))


def test_ulab_gives_what_numpy_gives():
    require(
        MICROPYTHON.exists() and shutil.which("node"), "Node.js and MicroPython, which `make test` fetches"
    )
    epochs = hide(network(8, 60, 2)[1], 0.4).reshape(60, 2, 8)
    places = np.random.default_rng(0).uniform(0, 60, (8, 2))
    program = (
        "import json\nfrom edge_impute.portable.arrays import np\n"
        "from edge_impute.portable.network import Network\n"
        f"nan = float('nan')\nimputer = Network(2, 8, 3, np.array({places.tolist()}))\n"
        f"for epoch in {epochs.tolist()}:\n    print(json.dumps(imputer.step(np.array(epoch)).tolist()))\n"
    )
    runner = ["node", Path(__file__).with_name("micropython.mjs"), MICROPYTHON, ROOT / "edge/edge_impute"]
    run = subprocess.run(runner, input=program, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-2000:]
    imputer = Network(2, 8, 3, places)
    theirs = [json.loads(line.replace("nan", "NaN")) for line in run.stdout.splitlines()]
    np.testing.assert_allclose(theirs, [imputer.step(epoch) for epoch in epochs], rtol=1e-9)
