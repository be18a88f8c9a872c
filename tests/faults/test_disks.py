"""A real file system that fills up or is read-only."""

import subprocess
from pathlib import Path

import pytest

from helpers import command, eventually, require, rows
from live import Live, lines


class Card:
    """A small tmpfs in a mount namespace of its own, which needs no root."""

    def __init__(self, shell, folder):
        self._shell, self._folder = shell, folder
        self.path = Path(f"/proc/{shell.pid}/root{folder}")

    def mount(self, options):
        self._shell.stdin.write(f"mount -t tmpfs -o {options} card {self._folder}; echo $?\n".encode())
        return self._shell.stdout.readline() == b"0\n"


@pytest.fixture
def card(tmp_path):
    require(subprocess.getstatusoutput("unshare -rm true")[0] == 0, "user namespaces")
    (tmp_path / "card").mkdir()
    with subprocess.Popen(
        ["unshare", "-rm", "sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as shell:
        card = Card(shell, tmp_path / "card")
        assert card.mount("size=256k")
        yield card


def count(path):
    return path.read_bytes().count(b"\n") - 1 if path.exists() else 0


@pytest.mark.parametrize("cure", ["more room", "removed", "emptied"])
def test_a_full_disk_is_reported_leaves_whole_rows_and_stops_no_other_output(start, tmp_path, card, cure):
    full, other = card.path / "a.csv", tmp_path / "b.csv"
    gateway = Live(start, tmp_path, "--out", full, "--out", other)
    gateway.send(lines(range(6000)))
    gateway.wait_to_say("No space left on device")
    eventually(lambda: count(other) == 6000)
    eventually(lambda: full.read_bytes().endswith(b"\n"))
    before = [] if cure == "more room" else rows(full)
    {
        "more room": lambda: card.mount("remount,size=1m"),
        "removed": full.unlink,
        "emptied": lambda: full.write_bytes(b""),
    }[cure]()
    gateway.wait_to_say("is back")
    assert (gateway.end(), before + rows(full)) == (0, rows(other))


def test_a_save_that_finds_no_room_takes_none_and_leaves_the_earlier_state(card):
    assert command("edge-impute", "--file", "-", "--state", card.path, stdin=lines(range(9))).returncode == 0
    before = (card.path / "auto.npz").read_bytes()
    run = command("edge-impute", "--file", "-", "--state", card.path, stdin=lines(range(9), "abcdefghij"))
    assert (run.returncode, b"No space left" in run.stderr, len(rows(run.stdout))) == (1, True, 90)
    assert {each.name: each.read_bytes() for each in card.path.iterdir()} == {"auto.npz": before}


@pytest.mark.parametrize("state", ["absent", "sound", "damaged"])
def test_a_gateway_starts_on_a_read_only_card_and_catches_up_later(start, tmp_path, card, state):
    folder, stuck, other = card.path / "state", card.path / "a.csv", tmp_path / "b.csv"
    if state != "absent":
        command("edge-impute", "--file", "-", "--state", folder, stdin=lines(range(9)))
    if state == "damaged":
        (folder / "auto.npz").write_bytes(b"worn")
    assert card.mount("remount,ro")
    gateway = Live(start, tmp_path, "--state", folder, "--out", stuck, "--out", other)
    gateway.send(lines([9, 11]))
    gateway.wait_to_say("a.csv: Read-only file system")
    gateway.wait_to_say("auto.npz: Read-only file system")
    eventually(lambda: count(other) == (3 if state == "sound" else 2))
    assert card.mount("remount,rw")
    assert (gateway.end(), rows(stuck)) == (0, rows(other))
    assert "is saved again" in gateway.said
    assert [each.read_bytes() for each in folder.glob("*.damaged1")] == [b"worn"] * (state == "damaged")


def test_a_lone_output_on_a_read_only_card_is_an_error(card):
    assert card.mount("remount,ro")
    run = command("edge-impute", "--file", "-", "--out", card.path / "a.csv", stdin=lines([0]))
    assert (run.returncode, b"Read-only file system; choose another --out" in run.stderr) == (1, True)
