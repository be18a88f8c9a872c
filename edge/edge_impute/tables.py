"""The tables of formats, sources and sinks name their classes, so that only those in use are imported."""

from importlib import import_module
from typing import Any


def load(package: str, name: str) -> Any:
    """`name` is `module.Class`."""
    module, _, member = name.partition(".")
    return getattr(import_module(f"{package}.{module}"), member)
