"""What the gateway says about a run: why nothing came, or how much did."""

from .decoders import Decoder
from .decoders.lines import UNKNOWN
from .gateway import Gateway
from .records import FLAG_NAMES, Flag
from .sources import Source


def why_no_readings(source: Source, decoder: Decoder) -> str:
    causes = sorted(decoder.skipped, key=decoder.skipped.__getitem__)
    if decoder.is_noise():
        return f"only noise from {source.name}: {source.cure_for_noise()}"
    if not causes:
        return f"no readings in {source.name}: it holds no complete packet"
    cure = "print JSON, key:value, or CSV under a header" if causes[-1] == UNKNOWN else "see docs/formats.md"
    return f"no readings from {source.name} ({causes[-1]}): {decoder.details.get(causes[-1], cure)}"


def skipped_packets(decoder: Decoder) -> str:
    causes = ", ".join(f"{count} {cause}" for cause, count in decoder.skipped.items())
    return f"{sum(decoder.skipped.values())} bad packets skipped ({causes})"


def summary(gateway: Gateway, decoder: Decoder) -> str:
    always = (Flag.MEASURED, Flag.FILLED, Flag.MISSING)
    counts = [
        f"{gateway.flags[flag]} {FLAG_NAMES[flag]}" for flag in Flag if gateway.flags[flag] or flag in always
    ]
    nodes = len(gateway.roster.nodes)
    parts = [f"{nodes} node{'s' * (nodes != 1)}, {gateway.roster.size} series: {', '.join(counts)}"]
    if gateway.repeats:
        parts.append(f"{gateway.repeats} repeats dropped")
    if decoder.skipped:
        parts.append(skipped_packets(decoder))
    return "; ".join(parts)
