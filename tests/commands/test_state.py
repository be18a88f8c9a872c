"""`--state`: what was learned survives a restart."""

import json
import os
import random
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from edge_impute import Flag, snapshot
from edge_impute.gateway import Gateway
from edge_impute.kernel import METHODS
from edge_impute.state import StateFolder
from helpers import Run, as_packets, as_result, command, eventually, hide, network, rows

NAMES, TRUTH = network(10, 460)
GIVEN = hide(TRUTH, 0.3)
FIRST, SECOND = as_packets(NAMES, GIVEN[:400]), as_packets(NAMES, GIVEN[400:], first=400)


def lines(packets):
    return "".join(json.dumps({"time": p.time, "node": p.node} | p.readings) + "\n" for p in packets).encode()


def restarted(before, method="auto"):
    after = Run(method=method)
    snapshot.restore(after.gateway, dict(snapshot.take(before.gateway)))
    return after


def error(run, first=400):
    result = as_result(run.records, NAMES, 60, first=first)
    return np.abs(result.value - TRUTH[400:])[:30][result.flag[:30] == Flag.FILLED].mean()


@pytest.mark.parametrize("method", METHODS)
def test_a_restart_fills_the_same_gaps_from_the_first_epoch_on(method):
    before = Run(method=method).replay(FIRST)
    after, whole = restarted(before, method).replay(SECOND), Run(method=method).replay(FIRST + SECOND)
    assert sorted(each[:3] + each[4:5] for each in before.records + after.records) == sorted(
        each[:3] + each[4:5] for each in whole.records
    )


def test_a_warm_start_is_as_good_as_no_restart_and_better_than_a_cold_one():
    warm = error(restarted(Run().replay(FIRST)).replay(SECOND))
    assert warm < 1.05 * error(Run().replay(FIRST + SECOND))
    assert warm < 0.5 * error(Run().replay(SECOND))


@pytest.mark.parametrize("first", [420, 5000, -5000])
def test_the_time_between_two_runs_is_not_filled_wherever_the_clock_is(first):
    after = restarted(Run().replay(FIRST)).replay(as_packets(NAMES, GIVEN[400:], first=first))
    assert min(after.filled()) >= 60 * first
    assert after.times(Flag.MISSING) == []
    assert error(after, first) < 0.7 * error(Run().replay(SECOND))


def test_the_command_saves_and_loads(tmp_path):
    def fills(packets, *options):
        out = rows(command("edge-impute", "--file", "-", *options, stdin=lines(packets)).stdout)
        return sum(each["flag"] == "filled" for each in out)

    fills(FIRST, "--state", tmp_path / "state")
    assert fills(SECOND[:20], "--state", tmp_path / "state") > fills(SECOND[:20]) == 0
    assert [each.name for each in (tmp_path / "state").iterdir()] == ["auto.npz"]


def test_two_gateways_cannot_share_a_folder(start, tmp_path):
    first = start(
        "edge-impute", "--file", "-", "--state", tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    first.stdout.readline()
    second = command("edge-impute", "--file", "-", "--state", tmp_path)
    assert (second.returncode, b"another gateway" in second.stderr) == (1, True)


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_file_is_set_aside(tmp_path, seed):
    notices, rng = [], random.Random(seed)
    with closing(StateFolder(str(tmp_path), "auto", notices.append)) as folder:
        folder.save(Run().replay(FIRST[:200]).gateway)
        data = bytearray((tmp_path / "auto.npz").read_bytes())
        at = rng.randrange(len(data) // 10, len(data) // 2)
        data[at : at + 400 if seed % 2 else None] = b"\xa5" * 400
        (tmp_path / "auto.npz").write_bytes(data)
        assert folder.load(Gateway).roster.size == 0
    assert ((tmp_path / "auto.npz.damaged1").read_bytes(), len(notices)) == (data, 1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("models.neighbour", 10),
        ("models.length", 513),
        ("models.count", -1),
        ("models.trace.age", -1),
        ("pool.stretch", np.nan),
    ],
)
def test_numbers_that_would_lead_the_kernel_astray_are_refused(name, value):
    arrays = dict(snapshot.take(Run().replay(FIRST).gateway))
    arrays[name] = np.full_like(arrays[name], value)
    with pytest.raises(snapshot.Damaged):
        snapshot.restore(Gateway(), arrays)


def test_a_later_releases_state_is_left_alone(tmp_path):
    np.savez(tmp_path / "auto.npz", version=snapshot.VERSION + 1)
    run = command("edge-impute", "--file", "-", "--state", tmp_path, stdin=lines(FIRST))
    assert (run.returncode, b"later release" in run.stderr) == (1, True)
    with np.load(tmp_path / "auto.npz") as arrays:
        assert list(arrays) == ["version"]


def test_a_running_gateway_saves_so_that_a_killed_one_restarts_warm(tmp_path):
    program = "from edge_impute import cli, loop; loop._FIRST_SAVE_S = 0; cli.main()"
    arguments = [sys.executable, "-c", program, "--file", "-", "--state", tmp_path, "--out", os.devnull]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, bufsize=0) as gateway:
        gateway.stdin.write(lines(FIRST[:300]))
        eventually((tmp_path / "auto.npz").exists)
        gateway.kill()
    with closing(StateFolder(str(tmp_path), "auto", pytest.fail)) as folder:
        assert {each.rhythm.period for each in folder.load(Gateway).roster} == {60}
