"""The gateway's clock: the time that the packets agree on, carried through silence by the monotonic one.

Everything after this works on one timeline that never goes back. A stamp maps onto it by its node's
offset, which is zero until that node's clock proves wrong. When in doubt the clock runs slow: that only
delays a fill, while a fast clock would invent gaps.
"""

import math
from collections import deque

from ..records import Packet

_YEAR_S = 365 * 86400.0  # a jump this long is a wrong clock, never an outage
_AGREED_S = 60.0
_VOTERS = 7

Placed = tuple[float, float, Packet]
"""A packet's time on the timeline, how long after that it came, and the packet."""


class _Node:
    __slots__ = (
        "jumped", "last", "lead", "monotonic", "offset", "pace", "parked", "stamped", "stepped", "then",
        "usual", "vote", "wobble",
    )  # fmt: skip

    def __init__(self, offset: float, stepped: float) -> None:
        self.stepped = stepped  # how far the wall clock had been, at its last packet
        self.offset = offset
        self.stamped = True
        self.last = self.vote = -math.inf
        self.monotonic = self.then = 0.0  # the monotonic clock and this one, at its last packet
        self.usual = 0.0  # step from one packet to the next
        self.wobble = 0.0  # how far such steps have lately been from real time
        self.lead = 0.0  # over the clock
        self.pace = 1  # 2 or more: its stamps keep pace with real time, so this is no replay
        self.parked: list[Packet] = []  # stamped further ahead than anything else bears out yet
        self.jumped: tuple[float, float, float] | None = None  # that stamp, and both clocks on its arrival

    def tolerance_s(self) -> float:
        """How far from the clock its stamps may be and still count as in step."""
        return 2 + 4 * self.usual

    def slack_s(self) -> float:
        """How far a live node's stamp may be ahead of where its last one leads one to expect it."""
        return 2 + 2 * min(self.usual, 2 * self.wobble)


class Clock:
    def __init__(self) -> None:
        self._base = math.nan  # the timeline less the monotonic clock
        self._monotonic = 0.0
        self._wall_s = math.nan
        self._stepped = 0.0  # all steps of the wall clock together
        self._nodes: dict[str, _Node] = {}
        self._voters: deque[_Node] = deque(maxlen=_VOTERS)
        self._alone = 0  # packets in a row from the last voter
        self._parking: dict[_Node, None] = {}
        self.now = math.nan
        self._reached = -math.inf  # the latest time of a packet that was in step with the clock

    def tick(self, monotonic_s: float, wall_s: float) -> None:
        if abs(step := wall_s - self._wall_s - (monotonic_s - self._monotonic)) > 1.0:
            self._stepped = round(self._stepped + step, 3)
        self._monotonic = monotonic_s
        self._wall_s = wall_s
        self.now = self._base + monotonic_s

    def offset(self, node: str) -> float:
        """The timeline less the node's own stamps, or else the wall clock."""
        state = self._nodes.get(node)
        return 0.0 if state is None else state.offset if state.stamped else self.now - self._wall_s

    def label(self, node: str, time: float) -> float:
        """A time on the timeline as its node would have stamped it."""
        return round((time - self.offset(node)) * 1000) / 1000

    def end(self) -> float:
        """How far the input has got."""
        return min(self._reached, max((node.last for node in self._nodes.values()), default=-math.inf))

    def keeps_real_time(self) -> bool:
        """If not, the stamps may be those of a replay."""
        return any(node.pace >= 2 for node in self._voters)

    def forget(self, node: str) -> None:
        if state := self._nodes.pop(node, None):
            self._parking.pop(state, None)

    def place(self, packet: Packet) -> list[Placed]:
        """The packets that now have a place in time: usually just this one, but a doubtful one waits."""
        stamp = packet.time
        node = self._nodes.get(packet.node) or self._join(packet)
        node.stamped = stamp is not None
        if stamp is None:
            self._reached = node.last = node.then = self.now
            node.monotonic = self._monotonic
            return [(self.now - packet.age_s, packet.age_s, packet)]
        if node.stepped != self._stepped:
            self._follow_the_wall_clock(node, stamp)
        placed = self._settle_jump(node, node.jumped, stamp) if node.jumped else []
        time = stamp + node.offset
        if node.pace >= 2 and not self._keeps_pace(node, time):
            expected = self._expected(node)
            shared = self._offset(stamp, expected, math.inf)
            if abs(stamp + shared - expected) > node.slack_s():
                node.jumped = stamp, self._monotonic, self.now
                if time > node.last or node.last - time > 3600 + 8 * node.usual:  # else it may just be late
                    time = expected
                return [(time, self.now - time, packet)]
            node.offset, time = shared, stamp + shared  # another node has already shown this step

        if not -_YEAR_S < time - self.now < _YEAR_S and not node.parked:
            # Its clock may have been set, and now agree with another node's.
            shared = self._offset(stamp, self.now, math.inf)
            if abs(stamp + shared - self.now) <= node.tolerance_s():
                node.offset, time = shared, stamp + shared
        if -_YEAR_S < time - self.now < _YEAR_S:
            self._vote(node, time)
            if self._parking:
                placed += self._unpark()
            elif time <= self.now:
                placed.append(self._accept(node, time, packet))
                return placed
        if self._is_in_reach(node, time):
            self._drop_parked(node)
            placed.append(self._accept(node, time, packet))
        else:
            node.jumped = node.jumped or (stamp, self._monotonic, self.now)
            node.parked.append(packet)
            self._parking[node] = None
        return placed

    def finish(self) -> list[Placed]:
        """At the end of the input. A lone node has nobody to contradict its last jump."""
        if len(self._nodes) == 1:
            for node in list(self._parking):
                if node.jumped and 0 < node.jumped[0] + node.offset - self.now < _YEAR_S:
                    self._advance(node.jumped[0] + node.offset)
        return self._unpark()

    def _join(self, packet: Packet) -> _Node:
        if math.isnan(self._base):
            self._base = (self._wall_s if packet.time is None else packet.time) - self._monotonic
            self.now = self._base + self._monotonic
        # Until a stamp has come, the timeline is this machine's clock, which may be as wrong as any other.
        within_s = _YEAR_S if self._voters else _AGREED_S
        offset = 0.0 if packet.time is None else self._offset(packet.time, self.now, within_s)
        node = self._nodes[packet.node] = _Node(offset, self._stepped)
        return node

    def _offset(self, stamp: float, time: float, within_s: float) -> float:
        """The offset that puts a stamp at a time. Nodes that share a clock must share it exactly."""
        offset = min(
            (0.0, *(each.offset for each in self._voters)), key=lambda each: abs(stamp + each - time)
        )
        return offset if abs(stamp + offset - time) <= within_s else time - stamp

    def _follow_the_wall_clock(self, node: _Node, stamp: float) -> None:
        """Stamps often come from this machine's clock, or are set along with it."""
        by_s, node.stepped = self._stepped - node.stepped, self._stepped
        gained = stamp + node.offset - node.last - (self._monotonic - node.monotonic)
        if abs(gained - by_s) < min(abs(by_s) / 2, node.slack_s()):
            node.offset = round(node.offset - by_s, 3)

    def _expected(self, node: _Node) -> float:
        """The time of a packet that comes now, as late or as early as the last. A small delay is drift."""
        delay = node.then - node.last
        return self.now if 0 < delay < node.usual / 4 else self.now - delay

    def _keeps_pace(self, node: _Node, time: float) -> bool:
        far = 2 + 2 * node.usual
        if time < node.last - far:
            return False
        early, slack = time - self._expected(node), node.slack_s()
        return early <= slack or (early <= far and abs(time - self.now) <= slack)

    def _is_in_reach(self, node: _Node, time: float) -> bool:
        return -_YEAR_S < time - self.now <= node.lead + (node.tolerance_s() if node.usual else _YEAR_S)

    def _settle_jump(self, node: _Node, jumped: tuple[float, float, float], stamp: float) -> list[Placed]:
        """The packet after a jump tells a stray stamp from a stepped clock and from a real gap."""
        jumped_stamp, monotonic, then = jumped
        step, time = stamp - jumped_stamp, stamp + node.offset
        if step == 0 and 0 < len(node.parked) < 256:
            return []  # more of the same epoch
        node.jumped = None
        if not node.parked:
            waited = self._monotonic - monotonic
            if self._keeps_pace(node, time):
                return []
            if step == 0:
                node.jumped = jumped
            elif abs(step - waited) <= 1 + waited / 4:
                node.offset = self._offset(stamp, self._expected(node), node.slack_s())
            else:
                node.pace = 0
            return []
        if not 0 <= step < _YEAR_S or self._is_in_reach(node, time):
            self._drop_parked(node)
            return []
        jumped_time = jumped_stamp + node.offset
        if abs(jumped_time - then) >= _YEAR_S or self._reached - then >= step / 2 > 0:
            node.offset = self._offset(jumped_stamp, then + node.usual / 2, 1 + node.usual)
        elif len(self._nodes) == 1:
            self._advance(jumped_time)
        return self._release(node)

    def _vote(self, node: _Node, time: float) -> None:
        node.vote = time - self._monotonic
        voters = self._voters
        if voters and voters[-1] is node:
            self._alone += 1
        else:
            voters.append(node)
            self._alone = 0
        if time <= self.now:
            return
        step = time - node.last
        if len(self._nodes) == 1:
            if step <= 3600 + 8 * node.usual:
                self._advance(time)
            return
        # A node's own step counts, up to about a period of the faster of it and the one before.
        usual = node.usual
        if not self._alone and len(voters) > 1 and 0.0 < voters[-2].usual < usual:
            usual = voters[-2].usual
        if node.pace < 2 <= voters[len(voters) - 2].pace:  # among live nodes, one that is new proves nothing
            usual = 0.0
        own, most = node.then + step, self.now + usual * (8.0 if self._alone >= _VOTERS else 1.25)
        self._advance(time if time <= own and time <= most else min(own, most))
        if time > self.now and len(votes := sorted([each.vote for each in set(voters)])) > 1:
            before = self.now
            self._advance(votes[(len(votes) - 1) // 2] + self._monotonic)
            for each in voters:
                if before < each.last <= self.now:  # it was not early after all
                    each.then = each.last

    def _advance(self, time: float) -> None:
        if time > self.now:
            self.now = time
            self._base = time - self._monotonic

    def _accept(self, node: _Node, time: float, packet: Packet) -> Placed:
        step, now = time - node.last, self.now
        if 0.0 < step < math.inf:
            usual = node.usual
            node.usual = usual + (step - usual if step < 2.0 * usual else usual) * 0.25 if usual else step
            if 0.75 * step <= (waited := self._monotonic - node.monotonic) <= 1.33 * step:
                node.wobble = max(abs(step - waited), 0.9 * node.wobble if node.pace >= 2 else step / 2)
                node.pace = min(node.pace + 1, 3)
            elif node.pace:
                node.pace, node.wobble = node.pace - 1, step
        if step:
            node.last, node.monotonic = time, self._monotonic
        node.then = now
        if time <= now:
            node.lead = 0.0
            if time > self._reached:
                self._reached = time
            return time, now - time, packet
        node.lead = time - now
        if node.lead <= node.tolerance_s() and now > self._reached:
            self._reached = now
        # Only a live node can be early; in a replay it is the clock that lags.
        return time, -node.lead if node.pace >= 2 else 0.0, packet

    def _unpark(self) -> list[Placed]:
        ready = [
            node
            for node in self._parking
            if node.jumped and self._is_in_reach(node, node.jumped[0] + node.offset)
        ]
        return [each for node in ready for each in self._release(node)]

    def _release(self, node: _Node) -> list[Placed]:
        placed = [self._accept(node, (each.time or 0.0) + node.offset, each) for each in node.parked]
        self._drop_parked(node)
        return placed

    def _drop_parked(self, node: _Node) -> None:
        if node.parked:
            node.parked, node.jumped = [], None
            del self._parking[node]
