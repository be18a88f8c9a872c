"""Which series are wanted, and under what names: allow-lists, aliases, and networks that share node ids."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache

from ..records import LONE_NODE, Packet

_ONLY_LOCALLY_UNIQUE = re.compile(rf"[\d.]+|0x[0-9a-fA-F]+|{LONE_NODE}").fullmatch
_MOST_NOTICES = 20


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    first, *rest = map(re.escape, pattern.split("*"))
    # Taking the first fit of each middle part, for good, keeps the time linear.
    return re.compile(
        first + "".join(f"(?>.*?{part})" for part in rest[:-1]) + "".join(f".*{p}" for p in rest[-1:])
    )


def matches(pattern: str, *names: str) -> bool:
    """`*` stands for any text; everything else stands for itself."""
    return any(map(_compiled(pattern).fullmatch, names))


class Names:
    """`network` sets the numbered nodes of one source apart from those of others."""

    def __init__(
        self,
        allow: Sequence[str],
        ignore: Sequence[str],
        aliases: Mapping[str, str],
        network: str,
        report: Callable[[str], None],
    ) -> None:
        self._allow, self._ignore, self._network, self._report = allow, ignore, network, report
        self._aliases = dict(sorted(aliases.items(), key=lambda alias: "*" in alias[0]))
        self._plan = lru_cache(1 << 15)(self._make_plan)
        self._strangers: set[str] = set()
        self.left_out = 0
        """Packets with nothing that is wanted."""

    def apply(self, packets: list[Packet]) -> list[Packet]:
        if not (self._allow or self._ignore or self._aliases or self._network):
            return packets
        wanted = []
        for packet in packets:
            packet.node, names = self._plan(packet.node, tuple(packet.readings))
            if names is not None:
                packet.readings = {new: packet.readings[old] for old, new in names.items()}
                if packet.units:
                    packet.units = {names[old]: unit for old, unit in packet.units.items() if old in names}
            if packet.readings:
                wanted.append(packet)
        self.left_out += len(packets) - len(wanted)
        return wanted

    def _make_plan(self, node: str, quantities: tuple[str, ...]) -> tuple[str, dict[str, str] | None]:
        """The node's name, and that of each wanted quantity; None if all of those stay as they are."""
        as_sent = node
        if self._network and _ONLY_LOCALLY_UNIQUE(node):
            node = f"{node}@{self._network}"
        nodes = node, next((new for old, new in self._aliases.items() if matches(old, node)), node)
        renames = {old: new for old, new in self._aliases.items() if "/" in old and not matches(old, *nodes)}
        names: dict[str, str] = {}
        for quantity in quantities:
            series = [f"{each}/{quantity}" for each in nodes]
            name = next((new for old, new in renames.items() if matches(old, *series)), quantity)
            if name in quantities or name in names.values():  # two readings must not become one
                if (
                    name != quantity
                    and len(self._strangers) < _MOST_NOTICES
                    and series[1] not in self._strangers
                ):
                    self._strangers.add(series[1])
                    self._report(f"{series[1]!r} keeps its name, as the node has another {name!r}")
                name = quantity
            known_as = *nodes, *series, f"{nodes[1]}/{name}", as_sent, f"{as_sent}/{quantity}"
            allowed = not self._allow or any(matches(each, *known_as) for each in self._allow)
            if allowed and not any(matches(each, *known_as) for each in self._ignore):
                names[quantity] = name
        if self._allow and not names and node not in self._strangers and len(self._strangers) < _MOST_NOTICES:
            self._strangers.add(node)
            self._report(f"heard {node!r}, which is not on the allow-list")
        return nodes[1], None if tuple(names.values()) == quantities else names
