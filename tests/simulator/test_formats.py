"""Each format through the gateway, on a simulated clock."""

import pytest

from edge_impute.decoders import Decoder
from edge_impute.records import Flag
from firmware_sim.formats import FORMATS, Style
from firmware_sim.radio import Faults, transmit
from firmware_sim.synth import simulate
from helpers import T0, Run, command


@pytest.mark.parametrize("name", FORMATS)
def test_what_is_sent_comes_out_once_and_unchanged_and_what_is_lost_is_filled(name):
    def network():
        return simulate(6, 60, 4 * 3600, T0, 0, False, 0)

    wire, lost = FORMATS[name](network(), Style(real_period_s=60)), []
    decoder, run = Decoder(), Run(live=True)
    decoder.feed(wire.greeting)
    for time, data in transmit(
        network(), wire, Faults(loss=0.2, repeats=0.2), 0, lambda each, _: lost.append(each)
    ):
        run.send(time - T0, *decoder.feed(data, time - T0))
    assert sum(decoder.skipped.values()) <= bool(wire.greeting)

    sent, got = {}, {}
    for time, packet in network().packets:
        node = wire.address(packet.node)
        if not any((each.node, each.time) == (node, time) for each in lost):
            for quantity, value in wire.carried(packet).items():
                sent.setdefault((node, quantity), []).append(value)
    for each in run.records:
        if each.flag <= Flag.SUSPECT and (each.node, each.quantity) in sent:
            got.setdefault((each.node, each.quantity), []).append(each.value)
    assert got == sent
    fills = sum(each.flag == Flag.FILLED and (each.node, each.quantity) in sent for each in run.records)
    assert 0.75 < fills / sum(len(each.readings) for each in lost) <= 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--format", "emonth"], b"addresses for 8 nodes"),
        (["--format", "lacrosse", "--quantities", "humidity"], b"needs a temperature"),
        (["--link", "mqtt://nowhere.invalid"], b"zigbee2mqtt, tasmota"),
    ],
)
def test_a_network_that_a_format_cannot_carry_is_refused(options, words):
    run = command("firmware_sim", "synth", *options)
    assert (run.returncode, words in run.stderr) == (1, True)
