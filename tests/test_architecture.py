"""The rules in docs/architecture.md."""

import ast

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
