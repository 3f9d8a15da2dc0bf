"""A whole env.step beside Sionna's simulation of the same cell's 20 OFDM links, on one core.

    pip install -c tested-versions.txt ".[benchmark]"
    python benchmarks/against_sionna.py [--avx2]

Sionna gets every advantage: one sinusoid a path, a known channel, a bare slicer, no radar, no more
taps than the cell needs, and the allocator settings under which it runs fastest.
"""

from timing import SIONNA_ALLOCATOR, median_s, on_one_core

on_one_core(**SIONNA_ALLOCATOR)

import gymnasium as gym  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
from sionna.phy import channel, mapping, ofdm  # noqa: E402

import isac_gym  # noqa: E402
from isac_gym.cell.tables import tdl_profile  # noqa: E402

LINKS, GRID = 20, isac_gym.Grid()
CELLS = {
    "median cell: 55 ns, 22 MHz": (15, 55e-9, 1400, 22e6, 35),
    "80 ns, 40 MHz": (18, 80e-9, 900, 40e6, 15),
    "flat: 10 ns, 5 MHz": (15, 10e-9, 1400, 5e6, 35),
    "long: 300 ns, 100 MHz": (15, 300e-9, 1400, 100e6, 35),
}


def sionna_links(z):
    """Two functions that simulate the links and return the BER: per sample, and per bin."""
    noise, size = 10 ** (-z.snr_db / 10), GRID.samples
    period = size + GRID.cp
    tdl = channel.tr38901.TDL(
        "C", z.delay_spread_s, 28e9, num_sinusoids=1, min_speed=z.speed_mps, max_speed=z.speed_mps
    )
    longest_s = tdl_profile("TDL-C").delays.max() * z.delay_spread_s
    first, last = channel.time_lag_discrete_time_channel(z.bandwidth_hz, longest_s)
    taps, samples = last - first + 1, GRID.blocks * period
    in_time, in_bins = channel.ApplyTimeChannel(samples, taps), channel.ApplyOFDMChannel()
    source, mapper = mapping.BinarySource(), mapping.Mapper("qam", 2)
    modulate, demodulate = ofdm.OFDMModulator(GRID.cp), ofdm.OFDMDemodulator(size, first, GRID.cp)
    frequencies = channel.subcarrier_frequencies(size, z.bandwidth_hz / size)

    def draw():
        bits = source([LINKS, 1, 1, GRID.blocks, 2 * size])
        return bits, mapper(bits)

    def errors(bits, received, response):
        decided = torch.view_as_real(received / response[:, :, :, 0, 0]).flatten(-2) < 0
        return float((decided != bits.bool()).float().mean())

    def per_sample():
        bits, symbols = draw()
        gains, delays = tdl(LINKS, samples + taps - 1, z.bandwidth_hz)
        impulse = channel.cir_to_time_channel(z.bandwidth_hz, gains, delays, first, last)
        received = demodulate(in_time(modulate(symbols), impulse, noise))[..., : GRID.blocks, :]
        centres = gains[..., GRID.cp + size // 2 : samples : period]
        return errors(bits, received, channel.cir_to_ofdm_channel(frequencies, centres, delays))

    def per_bin():
        bits, symbols = draw()
        gains, delays = tdl(LINKS, GRID.blocks, z.bandwidth_hz / period)
        response = channel.cir_to_ofdm_channel(frequencies, gains, delays)
        return errors(bits, in_bins(symbols, response, noise), response)

    return per_sample, per_bin


def step_s(env, z):
    """The mean over the actions of a step's median time, always with ten users of each class."""
    seeds = iter(range(10**6))

    def reset():
        env.reset(seed=next(seeds), options={"scenario": z})

    return np.mean([median_s(lambda a=a: env.step(a), reset) for a in range(env.action_space.n)])


def main():
    env = gym.make("ISACWaveform-v0")
    print("| Cell | Step, ms | Sionna per sample, ms | Ratio | Sionna per bin, ms | Ratio |")
    print("|---|---|---|---|---|---|")
    with torch.no_grad():
        for name, channel_state in CELLS.items():
            z = isac_gym.Scenario(1 / 3, 1 / 3, 1 / 3, *channel_state)
            ours, columns = step_s(env, z), ""
            for links in sionna_links(z):
                assert links() < 0.4, "Sionna's link does not work"
                theirs = median_s(links)
                columns += f" {theirs * 1e3:.1f} | {theirs / ours:.0f} |"
            print(f"| {name} | {ours * 1e3:.3f} |{columns}")


if __name__ == "__main__":
    main()
