"""The files as a board gets them."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

from mpremote import mip

from firmware_sim.node.micropython import PORTABLE
from helpers import BIN, ROOT


def test_mip_installs_all_but_main_and_mpy_cross_compiles_every_file(tmp_path):
    board = SimpleNamespace(
        fs_exists=lambda path: Path(path).exists(),
        fs_mkdir=lambda path: Path(path).mkdir(),
        fs_writefile=lambda path, data, **_: Path(path).write_bytes(data),
    )
    state = SimpleNamespace(did_action=bool, ensure_raw_repl=bool, transport=board)
    packages = [str(ROOT / "package.json")]
    mip.do_mip(
        state, SimpleNamespace(command=["install"], packages=packages, index="", target=str(tmp_path), mpy=0)
    )
    installed = list(tmp_path.rglob("*.py"))
    wanted = {"__init__.py", *(f"portable/{each.name}" for each in PORTABLE.glob("*.py"))} - {
        "portable/main.py"
    }
    assert {each.relative_to(tmp_path / "edge_impute").as_posix() for each in installed} == wanted
    for file in (*installed, PORTABLE / "main.py"):
        subprocess.run([BIN / "mpy-cross", "-o", tmp_path / "out.mpy", file], check=True)


def test_the_package_has_the_distributions_version():
    version = json.loads((ROOT / "package.json").read_text())["version"]
    assert f'version = "{version}"' in (ROOT / "pyproject.toml").read_text()
