"""The cases of `benchmarks.limits`."""

import pytest

from benchmarks.limits import CASES, run


@pytest.mark.parametrize("name", CASES)
def test_the_limit_is_named_and_no_cap_is_reached(name):
    case = CASES[name]
    outcome = run(case)
    # The cap on time ends a command with a signal, and that on memory with a traceback.
    assert (outcome.status, "Traceback" in outcome.said) == (case.status, False), outcome.said
    assert case.message in outcome.said
