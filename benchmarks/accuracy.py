"""`auto` against its peers on real networks, in error and in CPU time, all in one run."""

import time
import warnings

import numpy as np

from edge_impute import StreamImputer

from .common import SHARED, fastest, lose_packets, open_harness, score, show, simulated


def timed(work, *args):
    start = time.process_time()
    return work(*args), time.process_time() - start


def ours(case):
    period_s = (case.given.index[1] - case.given.index[0]).total_seconds()
    return StreamImputer(list(case.given), period_s, max_gap_s=np.inf).run(case.given.to_numpy()).value


def suite(cases, methods, plain):
    """Shows each network's errors over those of the `plain` method, and returns the CPU times."""
    cpu_s, ratios, by_case = dict.fromkeys(methods, 0.0), {}, {}
    # Method by method, so that none is charged for another's BLAS threads, which spin on after a call.
    for name, method in methods.items():
        for case in cases:
            filled, seconds = timed(method, case)
            cpu_s[name] += seconds
            by_case.setdefault(case.name, {})[name] = case.errors(filled)
    for case, errors in by_case.items():
        for quantity, last in errors[plain].items():
            row = [errors[name][quantity] / last for name in methods]
            ratios.setdefault(case.split(":")[0], []).append(row)
    show(f"error over that of {plain}, geometric mean, for:", ", ".join(methods))
    for network, rows in ratios.items():
        show(f"  {network}", ", ".join(f"{each:.3g}" for each in np.exp(np.log(rows).mean(axis=0))))
    show("CPU seconds", ", ".join(f"{each:.1f}" for each in cpu_s.values()))
    return cpu_s


def one_step():
    """The cost of a row once 1,000 have been learned from. cafe only takes whole tables, and works row
    by row inside, so its figure and ours are each the difference between two lengths."""
    import cafe
    from statsmodels.tsa.statespace.dynamic_factor_mq import DynamicFactorMQ

    names, values = simulated(50, 3000)
    given = lose_packets((values - values.mean(axis=0)) / values.std(axis=0), 0.2)

    def steps(rows):
        imputer = StreamImputer([name + "_z" for name in names], 60)
        for row in rows:
            imputer.step(row)

    def per_later_row(work):
        return (fastest(lambda: work(given)) - fastest(lambda: work(given[:1000]))) / 2000

    step_s, cafe_s = per_later_row(steps), per_later_row(cafe.impute)
    fit = DynamicFactorMQ(given[:300], factors=2, idiosyncratic_ar1=True, standardize=False).fit(
        maxiter=3, disp=False
    )
    factor_s = timed(lambda: [fit.extend(given[row : row + 1]) for row in range(300, 320)])[1] / 20
    show(
        "one step over 100 series, microseconds: auto, statsmodels, cafe",
        f"{step_s * 1e6:.0f}, {factor_s * 1e6:.0f}, {cafe_s * 1e6:.0f}",
    )
    show("  the faster peer's over ours", f"{min(cafe_s, factor_s) / step_s:.1f}", "target 20")


def main():
    if not (SHARED / "bench").exists():
        print("skipped: needs ../shared/bench")
        return
    score("stream")
    open_harness()
    from cases import cases
    from peers import PEERS

    warnings.simplefilter("ignore")  # statsmodels does not converge on most networks
    cpu_s = suite(list(cases()), {"auto": ours} | PEERS["stream"], "last value")
    fastest_peer = min(cpu_s["DynamicFactorMQ"], cpu_s["cafe"])
    show("  the faster multivariate peer's over ours", f"{fastest_peer / cpu_s['auto']:.1f}", "target 20")
    time.sleep(1)
    one_step()
