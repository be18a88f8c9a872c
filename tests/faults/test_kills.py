"""A gateway that is killed, or loses power."""

import pytest

from benchmarks.kills import cuts, kills
from helpers import command
from live import lines

ENDINGS = ("csv", "jsonl", "lp", "senml")


def test_a_killed_gateway_restarts_warm_and_its_files_stay_readable(tmp_path):
    counts = kills(tmp_path, 10, seed=0)
    assert (counts["kills"], counts["warm restarts"], counts["unsound rows"]) == (10, 10, 0)
    assert counts["rows"] > 10_000


def test_a_save_cut_at_any_step_leaves_the_old_state_or_the_new(tmp_path):
    steps = cuts(tmp_path)
    calls = [call for call, _ in steps]
    switch = calls.index("replace") + 1
    assert [series for _, series in steps] == [4] * switch + [5] * (len(steps) - switch)
    # For a power cut, the draft must be on the disk before its new name is, and then the name.
    assert calls.count("write") > 50
    assert "write" not in calls[calls.index("fsync") :]
    assert calls.index("fsync") < switch
    assert calls[switch:] == ["fsync"]


def append(out, minutes):
    return command("edge-impute", "--file", "-", "--out", out, stdin=lines(minutes))


@pytest.mark.parametrize("nuls", [0, 70_000])
@pytest.mark.parametrize("ending", ENDINGS)
def test_half_a_row_is_cut_off_and_quoted(tmp_path, ending, nuls):
    out, whole = tmp_path / f"a.{ending}", tmp_path / f"b.{ending}"
    append(out, [0, 1])
    data = out.read_bytes()
    out.write_bytes(data[: data.rindex(b"20.125") + 4] + bytes(nuls))
    said = append(out, [2]).stderr
    append(whole, [0, 2])
    assert (out.read_bytes(), b"half a record" in said, b"20.1'" in said) == (whole.read_bytes(), True, True)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_whole_row_with_no_line_break_stays(tmp_path, ending):
    out, whole = tmp_path / f"a.{ending}", tmp_path / f"b.{ending}"
    append(out, [0, 1])
    out.write_bytes(out.read_bytes().rstrip())
    append(out, [2])
    append(whole, [0, 1, 2])
    assert out.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("before", [b"time,no", bytes(4096)])
def test_a_file_that_never_got_its_header_is_begun_again(tmp_path, before):
    (tmp_path / "a.csv").write_bytes(before)
    append(tmp_path / "a.csv", [0])
    assert (tmp_path / "a.csv").read_bytes() == append("-", [0]).stdout


def test_nothing_is_cut_from_a_file_that_is_not_ours(tmp_path):
    (tmp_path / "a.csv").write_bytes(before := b"time,node,quantity,value\n2026-03-01,7,t,21")
    append(tmp_path / "a.csv", [0])
    assert (tmp_path / "a.csv").read_bytes() == before + b"\n" + append("-", [0]).stdout
