from itertools import groupby

import numpy as np
import pytest

from firmware_sim.formats import Format, Style
from firmware_sim.radio import Faults, transmit
from firmware_sim.synth import simulate
from helpers import T0, decode

NODES, EPOCHS = 10, 2000


def traffic(faults=0.0, nodes=NODES):
    return simulate(nodes, 60, 60 * EPOCHS, T0, faults, True, 0)


def send(seed=0, **faults):
    withheld, source = [], traffic()
    sent = list(
        transmit(source, Format(source, Style()), Faults(**faults), seed, lambda *each: withheld.append(each))
    )
    assert [time for time, _ in sent] == sorted(time for time, _ in sent)
    return [data for _, data in sent], withheld


@pytest.mark.parametrize(
    ("faults", "share", "length"),
    [
        ({"loss": 0.2}, 0.2, 2),
        ({"loss": 0.5, "burst": 4}, 0.5, 4),
        ({"loss": 0.9}, 0.9, 9),
        ({"outages": 0.3, "outage_s": 1200}, 0.3, 20),
    ],
)
def test_losses_have_the_share_and_length_asked_for(faults, share, length):
    sent, withheld = send(**faults)
    assert len(sent) + len(withheld) == NODES * EPOCHS
    assert len(withheld) / NODES / EPOCHS == pytest.approx(share, rel=0.15)
    numbers = sorted(int(packet.node) * 10 * EPOCHS + packet.sequence for packet, _ in withheld)
    bursts = len(list(groupby(number - at for at, number in enumerate(numbers))))
    assert len(withheld) / bursts == pytest.approx(length, rel=0.15)


def test_a_seed_fixes_the_run_and_other_faults_leave_the_losses_alone():
    assert send(1, loss=0.2) == send(1, loss=0.2) != send(2, loss=0.2)
    assert send(1, loss=0.2, repeats=0.5)[1] == send(1, loss=0.2)[1]


def test_repeats_jitter_corruption_and_reboots():
    clean = send()[0]
    repeated = send(repeats=0.5)[0]
    assert (set(repeated), len(repeated) / len(clean)) == (set(clean), pytest.approx(1.75, abs=0.05))
    delays = [time % 60 for _, time, _ in decode(b"".join(send(jitter_s=5)[0]))[0]]
    assert 0 <= min(delays) < 0.1 < 4.9 < max(delays) <= 5
    corrupted, withheld = send(corrupt=0.1)
    assert sum(a != b for a, b in zip(clean, corrupted, strict=True)) == len(withheld) > 1000
    rebooted, withheld = send(reboots=0.01)
    assert len(decode(b"".join(rebooted))[0]) == len(clean) - len(withheld) < len(clean) - 100


def test_the_simulated_climate_has_days_and_neighbourhoods():
    values = np.array([each.readings["temperature"] for _, each in traffic(nodes=30).packets]).reshape(
        EPOCHS, 30
    )
    by_hour = values[:1440].mean(axis=1).reshape(24, 60).mean(axis=1)  # from 10:00
    assert by_hour[2:6].mean() - by_hour[14:18].mean() > 3
    agreement = np.corrcoef(np.diff(values, axis=0).T) - np.eye(30)
    assert np.median(agreement.max(axis=1)) > 0.8 > 0.4 > np.median(agreement[agreement != 0].min())


def test_faulty_thermometers_stick_fail_and_run_away():
    values = [each.readings["temperature"] for _, each in traffic(0.2).packets if each.node in "123"]
    assert {"nan", 122.15} <= set(values)
    assert any(len(list(run)) >= 50 for value, run in groupby(values[::3]) if value not in ("nan", 122.15))
