"""The present state of each series, as MQTT messages: `estimate/NODE/QUANTITY` and its `availability`.

Home Assistant can't back-date, so a state is always the newest record, and is never spooled or retained.
"""

import json
import time
from collections.abc import Iterator, Sequence

from ..records import Describe, Facts, Flag, Record
from ..screen.kinds import NEVER_FILLED
from .base import escaper
from .home_assistant import discovery_message, discovery_topic
from .json_rows import JsonRows

_BACK_DATED_S = 3600.0  # a record that goes back further shows that a clock was set
_SUBSCRIBED_AFTER_S = 2.0  # Home Assistant misses a state that comes on the heels of its entity
_SWEEP_EVERY_S = 3600.0
# Wildcards, the separator, and the non-characters for which a broker hangs up.
_NOT_CHARACTERS = "".join(chr(plane << 16 | 0xFFFE) + chr(plane << 16 | 0xFFFF) for plane in range(17))
level = escaper(f"[+#/\0-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef{_NOT_CHARACTERS}]")

Message = tuple[str, str, int, bool]
"""Topic, payload, quality of service, and whether to retain it."""


class _Entity:
    __slots__ = ("announced", "availability", "heard", "newest", "topic")

    def __init__(self, topic: str, newest: Record) -> None:
        self.topic, self.newest = topic, newest
        self.heard = False  # until a reading has come, its unit may be unknown
        self.announced: Facts | None = None
        self.availability = ""


class Entities:
    """`notice` and `repeat_all` only leave notes, so they may be called from other threads than `news`."""

    def __init__(self, prefix: str, discovery: str | None, describe: Describe) -> None:
        self._prefix, self._discovery, self._describe = prefix, discovery, describe
        self._entities: dict[tuple[str, str], _Entity] = {}
        self._changed: dict[_Entity, None] = {}
        self._again: dict[_Entity, float] = {}
        self._repeat = False
        self._sweep_at = time.monotonic() + _SWEEP_EVERY_S

    def notice(self, records: Sequence[Record]) -> None:
        for record in records:
            if not (entity := self._entities.get(record[1:3])):
                facts = self._describe(record.node, record.quantity)
                if not facts or facts.kind is NEVER_FILLED:
                    continue
                topic = f"{self._prefix}/estimate/{level(record.node)}/{level(record.quantity)}"
                entity = self._entities[record[1:3]] = _Entity(topic, record)
            reading = record.flag <= Flag.SUSPECT
            behind = 0 < entity.newest.time - record.time < _BACK_DATED_S
            if not behind or (reading and entity.newest.value is None):
                entity.newest, entity.heard = record, entity.heard or reading
                self._changed[entity] = None

    def repeat_all(self) -> None:
        """The broker or Home Assistant has restarted."""
        self._repeat = True

    def news(self) -> Iterator[Message]:
        now = time.monotonic()
        if self._repeat:
            self._repeat = False
            for entity in list(self._entities.values()):
                entity.announced, entity.availability = None, ""
                self._changed[entity] = None
        for entity in [each for each, due in self._again.items() if due <= now]:
            del self._again[entity]
            self._changed[entity] = None
        for entity in list(self._changed):
            del self._changed[entity]
            yield from self._update(entity, now)
        if now > self._sweep_at:
            self._sweep_at = now + _SWEEP_EVERY_S
            yield from self._remove_the_retired()

    def _update(self, entity: _Entity, now: float) -> Iterator[Message]:
        record = entity.newest
        facts = self._describe(record.node, record.quantity)
        if self._discovery and facts and entity.heard and _differ(facts, entity.announced):
            entity.announced, self._again[entity] = facts, now + _SUBSCRIBED_AFTER_S
            config = discovery_message(self._prefix, entity.topic, record.node, record.quantity, facts)
            yield discovery_topic(self._discovery, entity.topic), json.dumps(config), 0, True
        yield entity.topic, JsonRows().rows([record])[0].rstrip(), 0, False
        availability = "offline" if record.value is None else "online"
        if availability != entity.availability:
            entity.availability = availability
            yield f"{entity.topic}/availability", availability, 0, True

    def _remove_the_retired(self) -> Iterator[Message]:
        for key, entity in list(self._entities.items()):
            if not self._describe(*key):
                del self._entities[key]
                yield f"{entity.topic}/availability", "", 0, True
                if self._discovery:
                    yield discovery_topic(self._discovery, entity.topic), "", 0, True


def _differ(facts: Facts, announced: Facts | None) -> bool:
    """A learned period wavers, and the longest gap with it."""
    if not announced or facts.unit != announced.unit:
        return True
    return not 0.9 * announced.longest_gap_s <= facts.longest_gap_s <= 1.1 * announced.longest_gap_s
