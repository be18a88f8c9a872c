"""The first cases of each target of `benchmarks.fuzz`."""

import pytest

from benchmarks.fuzz import TARGETS, findings
from edge_impute.decoders import numbers


@pytest.mark.parametrize("name", TARGETS)
def test_only_the_declared_errors_come_out(name):
    _, cases = TARGETS[name]
    assert findings(name, range(cases // 16)) == []


def test_a_planted_fault_is_found(monkeypatch):
    monkeypatch.setattr(numbers, "LARGEST", float("inf"))
    assert any("AssertionError" in each for each in findings("numbers", range(1000)))
