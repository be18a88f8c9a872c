import json
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers import ROOT, require

MICROPYTHON = ROOT / "build/micropython/node_modules/@micropython/micropython-webassembly-pyscript"


@pytest.fixture
def under_micropython():
    """Makes an imputer from a module of `portable`, and returns what its `step` gives for each epoch."""
    require(
        MICROPYTHON.exists() and shutil.which("node"), "Node.js and MicroPython, which `make test` fetches"
    )

    def steps(module, imputer, epochs):
        program = (
            "import json\nfrom edge_impute.portable.arrays import np\n"
            f"from edge_impute.portable.{module} import *\n"
            f"nan, inf = float('nan'), float('inf')\nimputer = {imputer}\n"
            f"for epoch in {epochs.tolist()}:\n"
            "    print(json.dumps(imputer.step(np.array(epoch)).tolist()))\n"
        )
        runner = ["node", Path(__file__).with_name("micropython.mjs"), MICROPYTHON, ROOT / "edge/edge_impute"]
        run = subprocess.run(runner, input=program, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr[-2000:]
        return [json.loads(line.replace("nan", "NaN")) for line in run.stdout.splitlines()]

    return steps
