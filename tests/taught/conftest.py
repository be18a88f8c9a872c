import pytest

from edge_host.learn.training import candidates
from taught.samples import panel


@pytest.fixture(scope="session")
def lessons():
    """By method, for the simulated network, trained on its first part."""
    return {each.parameters.method: each for each in candidates([panel().part(0, 1500)], "gamma-plstm", 5)}
