"""`python -m benchmarks [SECTION...]`"""

import sys
from importlib import import_module

SECTIONS = ("accuracy", "logs", "kernel", "gateway", "plugs", "backfill", "training", "tables", "nodes")

for name in sys.argv[1:] or SECTIONS:
    print(f"\n== {name}", flush=True)
    import_module(f"benchmarks.{name}").main()
