"""The rules in docs/architecture.md."""

import ast
import json
import os
import re
import shutil
import socket
import subprocess
import sys

from helpers import ROOT

EDGE = ROOT / "edge/edge_impute"


def importers(*modules):
    found = set()
    for path in EDGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            names += [each.name for each in node.names] if isinstance(node, ast.Import) else []
            if {name.split(".")[0] for name in names} & set(modules):
                found.add(path.relative_to(EDGE).as_posix())
    return found


def test_imports_point_one_way():
    assert importers("firmware_sim", "edge_host", "pandas", "scipy") == set()


def test_cffi_appears_in_one_module():
    assert importers("_kernel", "cffi") == {"kernel.py"}


def test_only_the_outermost_loop_sources_and_sinks_read_a_clock():
    assert importers("time") == {
        "loop.py",
        "portable/main.py",
        "probe.py",
        "sources/serial_port.py",
        "sinks/entities.py",
        "sinks/rotation.py",
    }


def test_its_decoder_sink_and_method_each_take_one_new_file_and_one_table(tmp_path):
    package = shutil.copytree(EDGE, tmp_path / "edge_impute")
    recipe = r"Write `(\S+)`, and start `(\w+)` in `(\S+)` with `(.*?)`.*?```python\n(.*?)```"
    examples = re.findall(recipe, (ROOT / "docs/architecture.md").read_text(), re.S)
    for new, table, listing, entry, code in examples:
        (package / new).write_text(code)
        text = (package / listing).read_text()
        (package / listing).write_text(re.sub(rf"(?m)^{table} = .", rf"\g<0>{entry}", text))

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(30)
        options = [
            "--method",
            "median",
            "--period",
            "0.5",
            "--out",
            f"udp://127.0.0.1:{listener.getsockname()[1]}",
        ]
        with subprocess.Popen(
            [sys.executable, "-m", "edge_impute", "--file", "-", *options],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
        ) as gateway:
            gateway.stdin.write(b"$ACME,7,215\n")
            records = [json.loads(listener.recv(999)) for _ in range(2)]
    assert [(each["value"], each["flag"]) for each in records] == [(21.5, "measured"), (21.5, "filled")]
    assert (len(examples), gateway.returncode) == (3, 0)
