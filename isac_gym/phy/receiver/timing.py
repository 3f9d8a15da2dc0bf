"""What a user's receiver learns over many frames: timing, frequency and channel statistics."""

import math

import numpy as np

from isac_gym.numerics.jit import inline, stage
from isac_gym.phy.channel import delay_steps
from isac_gym.phy.transmitter import PHASES, Transmitter
from isac_gym.scene import Record, Records, mean_and_spread

STATISTICS = np.dtype(
    [
        ("rays", "i8"),
        # In 1 / PHASES of a sample. A ray that arrives early has a negative delay.
        ("least_delay", "i8"),
        ("longest_delay", "i8"),
        ("doppler_spread", "f8"),  # RMS, in turns a sample
        # Mean powers: noise with the interference between blocks, and that between carriers.
        ("noise", "f8"),
        ("ici", "f8"),
        ("distortion", "f8"),  # the amplifier's, in the band, for the modulation being received
    ]
)
#: float32 samples carry rounding noise near this level, whatever the SNR.
_LEAST_NOISE = 1e-10
#: A path that is both this far below the noise and this far below the strongest goes unnoticed.
_BELOW_NOISE, _BELOW_STRONGEST = 1e-3, 1e-2


@inline
def faintest_noticed(paths: Records, snr: float) -> float:
    """The mean power above which a path counts in a user's statistics."""
    strongest = 0.0
    for path in paths:
        strongest = max(strongest, path["power"])
    return min(_BELOW_NOISE / snr, _BELOW_STRONGEST * strongest)


@inline
def moments(paths: Records, faintest: float) -> tuple[float, float, float, float]:
    """Of the noticed paths: the first delay, the delay spread, the mean Doppler and its spread."""
    first_s, powers = math.inf, paths["power"]
    for path in paths:
        if path["power"] > faintest:
            first_s = min(first_s, path["delay_s"])
    doppler_hz, spread_hz = mean_and_spread(paths["doppler_hz"], powers, faintest)
    return first_s, mean_and_spread(paths["delay_s"], powers, faintest)[1], doppler_hz, spread_hz


@stage
def acquire(
    transmitter: Transmitter,
    paths: Records,
    snr: float,
    bandwidth_hz: float,
    rays: Records,
    known: Record,
) -> None:
    """Fill `rays`, and their STATISTICS, after locking to the best timing and the mean Doppler.

    An unnoticed path still arrives, but its ray has no `power`: to the receiver it is noise.
    """
    size, faintest = transmitter.samples, faintest_noticed(paths, snr)
    first_s, _, mean_doppler_hz, spread_hz = moments(paths, faintest)
    count, unnoticed = 0, 0.0
    for path in paths:
        if path["power"] > 0:
            ray = rays[count]
            count += 1
            ray["delay"] = delay_steps(path["delay_s"] - first_s, bandwidth_hz)
            ray["doppler"] = (path["doppler_hz"] - mean_doppler_hz) / bandwidth_hz
            ray["gain"], ray["power"] = path["gain"], path["power"] * (path["power"] > faintest)
            unnoticed += path["power"] - ray["power"]
    start, isi = best_timing(transmitter, rays[:count])
    frame = PHASES * transmitter.blocks * (size + transmitter.cp)
    least, longest, ici = 0, 0, 0.0
    for ray in rays[:count]:
        delay = ray["delay"] - start
        # The frame repeats, so a whole frame more or less meets the same samples. A ray is kept
        # over one frame away, where it still counts as interference.
        if abs(delay) >= 2 * frame:
            delay = delay % frame + (frame if delay > 0 else -2 * frame)
        ray["delay"], least, longest = delay, min(least, delay), max(longest, delay)
        ici += ray["power"] * leak_between_carriers(ray["doppler"] * size)
    known["rays"], known["least_delay"], known["longest_delay"] = count, least, longest
    known["doppler_spread"] = spread_hz / bandwidth_hz
    known["noise"], known["ici"] = 1 / snr + isi + unnoticed + _LEAST_NOISE, ici


@stage
def best_timing(transmitter: Transmitter, rays: Records) -> tuple[int, float]:
    """The delay to take as 0 that loses the least power outside the prefix, and that power.

    It is 0 if all rays fit. Otherwise the best has a ray at one end of the prefix.
    """
    best, least = 0, _lost_power(transmitter, rays, 0, math.inf)
    for ray in rays:
        for start in (ray["delay"], ray["delay"] - PHASES * transmitter.cp):
            if start > 0 and least > 0 and ray["power"] > 0:
                lost = _lost_power(transmitter, rays, start, least)
                if lost < least:
                    best, least = start, lost
    return best, least


@inline
def _lost_power(transmitter: Transmitter, rays: Records, start: int, enough: float) -> float:
    lost = 0.0
    for ray in rays:
        lost += ray["power"] * (1 - own_block_share(transmitter, ray["delay"] - start) ** 2)
        if lost > enough:
            break
    return lost


@inline
def own_block_share(transmitter: Transmitter, delay: int) -> float:
    """The share of the FFT window in which a ray of this delay carries the wanted block."""
    outside = max(delay - PHASES * transmitter.cp, -delay, 0)
    return max(1 - outside * (1 / (PHASES * transmitter.samples)), 0.0)


@inline
def leak_between_carriers(doppler_bins: float) -> float:
    """The share of a ray's power that its Doppler moves to other bins."""
    leak = (math.pi * doppler_bins) ** 2 / 3
    return leak / (1 + leak)
