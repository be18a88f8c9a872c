"""A cluster head as the base station: the node's own `main.py`, under MicroPython with ulab."""
