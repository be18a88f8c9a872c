"""Replays logs and simulates sensor networks, as a base station would send them."""
