import math
import random

import pytest

from edge_impute.kernel import METHODS, Kernel


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", METHODS)
def test_any_order_of_events_gives_sound_fills(method, seed):
    rng = random.Random(seed)
    core = Kernel(method, {str(n): (rng.uniform(0, 60), rng.uniform(0, 60)) for n in range(50)}, capacity=1)
    numbers, observed, now, fills = {}, set(), 0.0, 0
    for _ in range(12_000):
        now += rng.expovariate(30)
        name = str(rng.randrange([3, 120][seed % 2])), rng.choice("aaab")
        if name not in numbers:
            numbers[name] = core.add(*name)
        series, chance = numbers[name], rng.random()
        time = now + rng.choice([0] * 20 + [-3, 2, -1e9])
        if chance < 0.005:
            core.retire(numbers.pop(name))
            observed.discard(series)
        elif chance < 0.05:
            core.set_period(series, rng.choice([0, 0.01, 1, 5, 5, 5, 1e7]))
        elif chance < 0.9 or not observed:
            core.observe(series, time, rng.choice([rng.gauss(series % 7, 0.1)] * 50 + [0, 1.7e308, -1.7e308]))
            observed.add(series)
        else:
            for _, value, low, high in core.fill(rng.sample(sorted(observed), min(len(observed), 9)), time):
                assert -math.inf < low <= value <= high < math.inf
                fills += 1
    assert fills > 1000
