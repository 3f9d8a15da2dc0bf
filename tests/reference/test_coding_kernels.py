"""The channel code's kernels against the plain chain, bit for bit."""

import binascii
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isac_gym.bench.fading import Channel
from isac_gym.bench.link import Link
from isac_gym.numerics.bytes import BYTES, new_memory
from isac_gym.numerics.tiles import unpack
from isac_gym.phy.coding import crc, decoder
from isac_gym.phy.coding.adaptation import build_coder
from isac_gym.phy.coding.blocks import decode_blocks, encode_blocks
from isac_gym.phy.coding.frames import encode_frame
from isac_gym.phy.coding.mapping import demap_softly
from isac_gym.phy.coding.matching import new_planes
from isac_gym.phy.coding.plan import plan_block, plan_transport
from isac_gym.phy.coding.tables import MCS_TABLES
from isac_gym.phy.coding.transport import decode_transport, encode_transport
from isac_gym.phy.coding.workspace import new_workspace
from isac_gym.phy.link import FRAME, data_key, serve
from isac_gym.simulation.probe import data_blocks

from . import coding

seeded = settings(max_examples=25, deadline=None, derandomize=True)
blocks = st.tuples(st.integers(30, 1500), st.floats(0.1, 0.92), st.sampled_from([2, 4, 6, 8]))


def random_bits(count):
    return np.random.default_rng(count).integers(0, 2, count, np.int8)


@pytest.mark.parametrize("count", [1, 40, 1024, 1030, 5000])
def test_a_checksum_is_the_remainder_of_long_division(count):
    for number, generator in enumerate((coding.CRC16, coding.CRC24A, coding.CRC24B)):
        bits = np.pad(random_bits(count), (0, generator[0]))
        crc.attach(number, bits)
        assert bits.tolist() == coding.with_crc(bits[:count], generator).tolist()


def test_the_checksums_have_their_catalogued_check_values():
    bits = np.unpackbits(np.frombuffer(b"123456789", np.uint8)).view(np.int8)
    expected = [binascii.crc_hqx(b"123456789", 0), 0xCDE703, 0x23EF52]
    assert [crc.checksum(number, bits) for number in range(3)] == expected


@seeded
@given(blocks, st.integers(0, 3))
def test_the_encoder_solves_the_parity_checks(block, version):
    k, rate, bits = block
    code, message = plan_block(k, int(k / rate / bits) + 1, bits, version=version), random_bits(k)
    graph, z = code["graph"], code["z"]
    word = coding.codeword(message, graph, z)
    assert not (coding.parity_checks(graph, z) @ word % 2).any()
    places = coding.sent_places(k, graph, z, code["symbols"], bits, version)
    np.testing.assert_array_equal(encode_blocks(code, message[None])[0], word[places])


@seeded
@given(blocks, st.floats(0.6, 2))
def test_the_decoder_decides_as_the_plain_one_even_when_it_fails(block, strength):
    k, rate, bits = block
    code = plan_block(k, int(k / rate / bits) + 1, bits)
    graph, z, mean = code["graph"], code["z"], 2 * strength * (4**rate - 1)
    signs = 1 - 2 * encode_blocks(code, random_bits(k)[None])
    llrs = np.random.default_rng(k).normal(mean * signs, np.sqrt(2 * mean))
    soft = np.rint(np.clip(llrs * decoder.STEPS_PER_NAT, -decoder.SUREST, decoder.SUREST))
    places = coding.sent_places(k, graph, z, code["symbols"], bits)
    beliefs = np.bincount(places.ravel(), soft.ravel(), code["length"])
    beliefs[k : code["parity"]] = 127
    rule = decoder.ITERATIONS, decoder._OFFSET, decoder._STRONGEST
    expected = coding.layered_decode(beliefs, graph, z, code["rows"], *rule)[:k]
    decided = decode_blocks(code, soft / decoder.STEPS_PER_NAT)[0]
    np.testing.assert_array_equal(decided, expected)


@cache
def transported(symbols, mcs):
    """In plain Python, as stages run when Python calls them."""
    code = plan_transport(symbols, MCS_TABLES[1][mcs])
    bits, planes = new_memory(code["payload"] + 24), new_planes(code["bits"], symbols)
    bits[: code["payload"]] = random_bits(code["payload"])
    encode_transport(code, bits, new_workspace(), planes)
    return code, bits[: code["payload"]], planes


@pytest.mark.parametrize(
    ("symbols", "mcs", "graph", "count"), [(200, 4, 2, 1), (1601, 28, 1, 2), (8501, 3, 2, 2)]
)
def test_a_transport_block_is_segmented_as_the_standard_says(symbols, mcs, graph, count):
    code, payload, planes = transported(symbols, mcs)
    assert (code["graph"], code["blocks"]) == (graph, count)
    expected = coding.coded_bits(payload, graph, code["z"], symbols, code["bits"])
    np.testing.assert_array_equal(planes[:, :symbols], expected)


def test_a_transport_block_decodes_and_one_spoilt_code_block_fails_it(monkeypatch):
    monkeypatch.setattr(decoder, "ITERATIONS", 3)
    code, payload, planes = transported(1601, 28)
    soft, decoded = 40 - 80 * (planes & 1), new_memory(code["payload"] + 24)
    assert decode_transport(code, soft, new_workspace(), decoded)
    np.testing.assert_array_equal(decoded[: len(payload)], payload)
    soft[0, 1000:1400] *= -1
    assert not decode_transport(code, soft, new_workspace(), decoded)


@pytest.mark.parametrize("mcs", [2, 8, 14, 24])
def test_a_frame_carries_its_coded_bits_and_gives_their_exact_llrs(mcs):
    grid = {"samples": 16, "occupied": 14, "blocks": 19, "cp": 4}
    link = Link("ofdm(pilots=2)", mcs=mcs, coding="ldpc", mcs_table=2, grid=grid)
    plan, key, channel = link.plans.first, np.uint64(3), Channel("TDL-A")
    sender, paths = plan.transmitter, channel.draw(np.random.default_rng(0), 1)
    coder = build_coder(sender, link.config)
    coder = coder._replace(codes=coder.codes[coder.codes["mcs"] == mcs])
    code, seen = coder.codes[0], link.capture(paths[0], 12, channel.bandwidth_hz, 3)

    transport = encode_frame(sender, code, data_key(key, mcs))
    payload, shape = transport.sent[: code["payload"]], (code["symbols"], code["bits"])
    assert 0.3 < payload.mean() < 0.7
    expected = coding.qam(coding.coded_bits(payload, code["graph"], code["z"], *shape))
    np.testing.assert_allclose(seen.symbols.T.ravel(), expected, atol=1e-6)

    medium = paths, np.array([10**1.2]), channel.bandwidth_hz
    buffers = serve(sender, plan.receiver, *medium, 0, key, np.zeros(1, FRAME), coder)
    demap_softly(sender, code, buffers, transport.likelihoods, transport.planes)
    sinr = unpack(buffers.precision[:, : sender.symbols], 19).real[:, data_blocks(sender)]
    llrs = coding.llrs(seen.equalised.T.ravel(), sinr.T.ravel(), code["bits"])
    soft = np.clip(llrs * decoder.STEPS_PER_NAT, -decoder.SUREST, decoder.SUREST)
    np.testing.assert_allclose(transport.planes[:, :-BYTES], soft, atol=0.51)
