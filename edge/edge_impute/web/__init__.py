"""`--web`: the live page, and metrics for Prometheus."""
