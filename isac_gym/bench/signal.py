"""The transmitted signal as a stream of samples, its spectrum and its ambiguity function."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import correlate

from isac_gym.bench.link import prepare
from isac_gym.numerics.tiles import unpack
from isac_gym.phy.link import send_frame
from isac_gym.phy.papr import OVERSAMPLING
from isac_gym.phy.transmitter import PHASES


def transmitted(
    waveform: Any, modulation: str, frames: int, generator: np.random.Generator, **settings: Any
) -> NDArray[np.complex64]:
    """Frames of random data, prefixes included, at OVERSAMPLING times the sample rate."""
    plan, bits = prepare(waveform, modulation, csi="perfect", **settings)
    sender, streams = plan.transmitter, []
    for key in generator.bit_generator.random_raw(frames):
        signal = send_frame(sender, bits, key, 0, 0)
        by_phase = signal.samples.reshape(PHASES, -1, *signal.samples.shape[1:])
        streams.append(unpack(by_phase[:: PHASES // OVERSAMPLING], sender.blocks).T.ravel())
    return np.concatenate(streams)


def ambiguity_db(
    stream: NDArray[np.complex64], longest_lag: int, dopplers: NDArray[np.float64]
) -> NDArray[np.float64]:
    """|sum s(t + lag) exp(2 pi j doppler t) s*(t)|^2 over its peak: (dopplers, 2 longest_lag + 1).

    Lags are in the stream's samples, and Dopplers in turns a sample.
    """
    times = np.arange(len(stream))
    shifted = (np.pad(stream * np.exp(2j * np.pi * f * times), longest_lag) for f in dopplers)
    response = np.array([correlate(echo, stream, "valid", "fft") for echo in shifted])
    return 20 * np.log10(np.maximum(np.abs(response / np.vdot(stream, stream)), 1e-10))
