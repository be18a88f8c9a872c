"""Where `edge-impute` starts."""

import os


def main() -> int:
    # The gateway's matrices are small. BLAS threads would only cost start-up time and memory, and their
    # number is read when NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from . import cli

    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
