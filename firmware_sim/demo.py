"""`make demo`: a simulated network goes through a real pseudo-terminal and is filled by the gateway."""

import subprocess
import sys
import tempfile
from pathlib import Path

from .score import score, table

NETWORK = "--nodes 30 --period 5min --duration 7d --loss 0.2 --outages 0.05 --jitter 2s --repeats 0.1"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        link, output, withheld = (str(Path(folder, name)) for name in ("mote", "filled.csv", "withheld.csv"))
        print(f"A simulated network: firmware_sim synth {NETWORK}\n", flush=True)
        simulate = [
            "firmware_sim",
            "synth",
            *NETWORK.split(),
            "--speed",
            "max",
            "--link",
            link,
            "--withheld",
            withheld,
        ]
        with subprocess.Popen([sys.executable, "-m", *simulate], stderr=subprocess.DEVNULL) as simulator:
            try:
                subprocess.run(
                    [sys.executable, "-m", "edge_impute", "--port", link, "--once", "--out", output],
                    check=True,
                )
                simulator.wait(10)
            finally:
                simulator.terminate()
        header, *rows = Path(output).read_text().splitlines()
        fill = next(at for at in range(len(rows) // 2, len(rows)) if ",filled," in rows[at])
        print("", header, *rows[fill - 3 : fill + 3], "", sep="\n")
        print("Against the readings that were withheld:", table(score(output, withheld)), sep="\n")


if __name__ == "__main__":
    main()
