"""The LDPC decoder beside Sionna's, on one core and on the same blocks, near 10% BLER.

    pip install -c tested-versions.txt ".[benchmark]" && python benchmarks/ldpc.py [--avx2]

Both start from the same LLRs in single precision, and undo the rate matching. Sionna runs as it
does for the reference figures (20 flooding iterations), at the fastest of three batch sizes and
with the allocator settings that suit it best. `--avx2` holds both to AVX2. Times are CPU times.
"""

from timing import SIONNA_ALLOCATOR, on_one_core

on_one_core(**SIONNA_ALLOCATOR)

import time  # noqa: E402

import numpy as np  # noqa: E402
import torch  # noqa: E402
from sionna.phy import config, mapping  # noqa: E402
from sionna.phy.channel import AWGN  # noqa: E402
from sionna.phy.fec import ldpc  # noqa: E402

from isac_gym.phy.coding.blocks import decode_blocks  # noqa: E402
from isac_gym.phy.coding.plan import plan_block  # noqa: E402
from isac_gym.phy.coding.tables import MCS_TABLES  # noqa: E402

SYMBOLS, BLOCKS, BATCHES = 1344, 200, (4, 16, 48)
#: For each MCS of table 1, an Es/N0 near 10% BLER.
SNR_DB = {3: -2.6, 9: 3.2, 16: 8.6, 17: 9.1, 19: 10.65, 28: 19.35}


def block_s(decode, llrs, repeats):
    """The least CPU time for a block."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        decode(llrs)
        times.append(time.process_time() - start)
    return min(times) / len(llrs)


def compare(mcs):
    bits, rate = MCS_TABLES[1][mcs]
    k, noise = int(SYMBOLS * bits * rate), 10 ** (-SNR_DB[mcs] / 10)
    encoder = ldpc.LDPC5GEncoder(k, SYMBOLS * bits, num_bits_per_symbol=bits)
    messages = mapping.BinarySource()([BLOCKS, k])
    received = AWGN()(mapping.Mapper("qam", bits)(encoder(messages)), noise)
    logits = mapping.Demapper("app", "qam", bits)(received, noise)
    theirs = ldpc.LDPC5GDecoder(encoder, num_iter=20)
    assert (theirs(logits[:16]) == messages[:16]).all(dim=1).any(), "Sionna's link does not work"
    their_s = min(block_s(theirs, logits[:batch], 2) for batch in BATCHES)

    code = plan_block(k, SYMBOLS, bits)
    llrs = np.ascontiguousarray(-logits.numpy().reshape(BLOCKS, SYMBOLS, bits).swapaxes(1, 2))
    bler = (decode_blocks(code, llrs) != messages.numpy()).any(axis=1).mean()
    our_s = block_s(lambda each: decode_blocks(code, each), llrs, 20)
    speeds = f"{k / our_s / 1e6:.0f} | {k / their_s / 1e6:.3f} | {their_s / our_s:.0f}"
    print(f"| {mcs} | {k} | {SNR_DB[mcs]} | {bler:.0%} | {speeds} |", flush=True)


if __name__ == "__main__":
    config.seed = 0
    print("| MCS | Bits | Es/N0, dB | Our BLER | Ours, Mbit/s | Sionna, Mbit/s | Ratio |")
    print("|---|---|---|---|---|---|---|")
    with torch.no_grad():
        for mcs in SNR_DB:
            compare(mcs)
