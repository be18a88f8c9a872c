"""The line that ends a run: how much came, was filled and was skipped."""

from collections.abc import Mapping

from .decoders import Decoder
from .diagnosis import counted, skipped_packets
from .gateway import Gateway
from .records import FLAG_NAMES, Flag


def summary(gateway: Gateway, decoder: Decoder, written: Mapping[Flag, int]) -> str:
    always = (Flag.MEASURED, Flag.FILLED, Flag.MISSING)
    counts = [f"{written[flag]} {FLAG_NAMES[flag]}" for flag in Flag if written[flag] or flag in always]
    parts = [
        f"{counted(len(gateway.roster.nodes), 'node')}, {gateway.roster.size} series: {', '.join(counts)}"
    ]
    if gateway.repeats.count:
        parts.append(f"{counted(gateway.repeats.count, 'repeated packet')} dropped")
    if decoder.skipped:
        parts.append(skipped_packets(decoder))
    return "; ".join(parts)
