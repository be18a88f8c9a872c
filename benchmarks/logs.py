"""Real base-station logs at their real arrival times, through a pseudo-terminal, with packets withheld."""

import gzip
import subprocess
import tempfile
from pathlib import Path

from firmware_sim.score import score, table

from .common import BIN, SHARED

LOGS = {
    "ULB": ("ulb-tmote.txt.gz", "time,node,seq,-,-,humidity,temperature,-,-"),
    "St-Bernard": ("stbernard/*.gz", "node,-,-,-,-,-,-,time,temperature,surface_temp,-,humidity,-,-,-,-,-"),
}
LOSSES = ("--loss 0.2", "--outages 0.15 --outage 30min")


def fill(folder, columns, losses):
    log, link, out, withheld = (folder / name for name in ("log", "mote", "out.csv", "withheld.csv"))
    out.unlink(missing_ok=True)
    replay = ["replay", log, "--columns", columns, "--link", link, "--speed", "max", "--withheld", withheld]
    with subprocess.Popen([BIN / "firmware_sim", *replay, *losses.split()], stderr=subprocess.DEVNULL):
        subprocess.run(
            [BIN / "edge-impute", "--port", link, "--once", "--out", out],
            check=True,
            stderr=subprocess.DEVNULL,
        )
    return score(out, withheld)


def main():
    for title, (pattern, columns) in LOGS.items():
        parts = sorted((SHARED / "data/logs").glob(pattern))
        if not parts:
            print(f"skipped {title}: needs ../shared/data")
            continue
        with tempfile.TemporaryDirectory() as name:
            Path(name, "log").write_bytes(b"".join(gzip.decompress(part.read_bytes()) for part in parts))
            for losses in LOSSES:
                print(f"{title}, {losses}", table(fill(Path(name), columns, losses)), sep="\n", flush=True)
