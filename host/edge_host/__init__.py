"""The host's side of edge-impute: filling whole files and tables with hindsight."""

from importlib import import_module

# Names load on first use, so that a command pays only for the libraries that it needs.
_HOMES: dict[str, str] = {}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'edge_host' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
