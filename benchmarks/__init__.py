"""Every figure in docs/benchmarks.md. Speed targets are ratios within one run."""
