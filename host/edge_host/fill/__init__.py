"""Filling with hindsight. `network.py` is the way through; nothing here knows about files."""
