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
        ("longest_delay", "i8"),  # in 1 / PHASES of a sample
        ("doppler_spread", "f8"),  # RMS, in turns a sample
        # Mean powers: noise with the interference between blocks, and that between carriers.
        ("noise", "f8"),
        ("ici", "f8"),
    ]
)
#: float32 samples carry rounding noise near this level, whatever the SNR.
_LEAST_NOISE = 1e-10


@stage
def acquire(
    transmitter: Transmitter,
    paths: Records,
    snr: float,
    bandwidth_hz: float,
    rays: Records,
    known: Record,
) -> None:
    """Fill `rays`, and their STATISTICS, after locking to the first path and the mean Doppler."""
    size = transmitter.samples
    mean_doppler_hz, spread_hz = mean_and_spread(paths["doppler_hz"], paths["power"])
    first_s = math.inf
    for path in paths:
        if path["power"] > 0:
            first_s = min(first_s, path["delay_s"])
    frame = PHASES * transmitter.blocks * (size + transmitter.cp)
    count, longest, ici, isi = 0, 0, 0.0, 0.0
    for path in paths:
        if path["power"] > 0:
            ray = rays[count]
            count += 1
            delay = delay_steps(path["delay_s"] - first_s, bandwidth_hz)
            # The frame repeats, so a delay of a whole frame more meets the same samples. It is kept
            # above one frame, where it still counts as interference.
            ray["delay"] = delay if delay < 2 * frame else frame + delay % frame
            ray["doppler"] = (path["doppler_hz"] - mean_doppler_hz) / bandwidth_hz
            ray["gain"], ray["power"] = path["gain"], path["power"]
            longest = max(longest, ray["delay"])
            leak = (math.pi * ray["doppler"] * size) ** 2 / 3
            ici += ray["power"] * leak / (1 + leak)
            isi += ray["power"] * (1 - own_block_share(transmitter, ray["delay"]) ** 2)
    known["rays"], known["longest_delay"] = count, longest
    known["doppler_spread"] = spread_hz / bandwidth_hz
    known["noise"], known["ici"] = 1 / snr + isi + _LEAST_NOISE, ici


@inline
def own_block_share(transmitter: Transmitter, delay: int) -> float:
    """The share of the FFT window in which a ray of this delay carries the wanted block."""
    return min(max(1 - (delay / PHASES - transmitter.cp) / transmitter.samples, 0.0), 1.0)
