"""The LMMSE equaliser against dense linear algebra, and long frames against theory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.bench.fading import Channel
from isac_gym.bench.link import Link
from isac_gym.bench.validation.ber import awgn_curve
from isac_gym.bench.validation.theory import from_db
from isac_gym.bench.validation.trial import Finding, Trial, curve, in_db, ratio_of_sums
from isac_gym.config import Grid
from isac_gym.phy.layout import lay_out
from isac_gym.phy.transmitter import PHASES
from isac_gym.phy.waveforms import resolve
from isac_gym.scene import Records
from isac_gym.viz.curves import Curve, Panel

LONG_FRAME = Grid(samples=512, occupied=448, blocks=64, cp=32, pilots=8)
_SMALL = Grid(samples=64, occupied=56, blocks=4, cp=16, pilots=0)
_LONG = Grid(samples=64, occupied=56, blocks=64, cp=16, pilots=0)
_DOPPLERS = (0.0, 0.1, 0.2)


def check(trial: Trial) -> Finding:
    dense = [_dense_curve(trial, waveform, _SMALL, 100) for waveform in ("ofdm", "ocdm", "sc")]
    dense.append(_dense_curve(trial, "otfs", _LONG, 40))
    long_frames = [
        awgn_curve(trial, f"{waveform}, {equalizer}", waveform, modulation, LONG_FRAME, equalizer)
        for waveform, modulation in (("otfs", "qpsk"), ("ocdm", "16qam"))
        for equalizer in ("one-tap", "lmmse")
    ]
    return Finding(
        "LMMSE equaliser and long frames",
        "The whole receiver is compared, on the same received samples, with the exact LMMSE "
        "estimate built in NumPy from the paths (TDL-A, 20 dB; 64 blocks for OTFS). Ours takes the "
        "channel as quadratic within a block, stops iterating early and approximates each "
        "symbol's bias, for which 0.5 dB is allowed.",
        [
            Panel(
                "Receiver against the exact LMMSE",
                "Largest Doppler / spacing",
                "Excess mean square error (dB)",
                dense,
            ),
            Panel("64 blocks of 512 samples in AWGN", "SNR (dB)", "BER", long_frames, True),
        ],
    )


def _lmmse(
    matrices: NDArray[Any], received: NDArray[Any], noise: Any
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each block's estimate, and each entry's mean square error."""
    adjoint = matrices.conj().swapaxes(1, 2)
    inverse = np.linalg.inv(adjoint @ matrices + noise * np.eye(matrices.shape[2]))
    estimate = (inverse @ (adjoint @ received[..., None]))[..., 0]
    return estimate, np.einsum("bii->bi", noise * inverse).real


def _bins_to_samples(paths: Records, grid: Grid, bandwidth_hz: float) -> NDArray[Any]:
    """Eq. 4 as a matrix for each block, from the occupied bins to the received samples."""
    frequencies = (np.arange(grid.occupied) - grid.occupied // 2) / grid.samples
    delays = np.rint(paths["delay_s"] * bandwidth_hz * PHASES) / PHASES
    starts, times = np.arange(grid.blocks) * (grid.samples + grid.cp), np.arange(grid.samples)
    turns = 2j * np.pi * paths["doppler_hz"] / bandwidth_hz
    gains = paths["gain"] * np.exp(starts[:, None, None] * turns) * np.exp(times[:, None] * turns)
    response = gains @ np.exp(-2j * np.pi * np.outer(delays, frequencies))
    return response * np.exp(2j * np.pi * np.outer(times, frequencies)) / np.sqrt(grid.samples)


def _dense_curve(trial: Trial, waveform: str, grid: Grid, frames: int) -> Curve:
    link, snr_db = Link(waveform, grid=grid, equalizer="lmmse"), 20
    layout = lay_out(resolve(waveform), grid)
    shaping = np.zeros((grid.occupied, layout.symbols + 1), complex)
    shaping[layout.frequencies + grid.occupied // 2, layout.sources] += layout.weights
    modulator = shaping[:, :-1] @ layout.spread
    excess_db = []
    for doppler in _DOPPLERS:
        channel = Channel("TDL-A", 300e-9, doppler * 30e3, grid.samples * 30e3)
        errors = []
        for paths in channel.draw(trial.generator, trial.count(frames)):
            key = trial.key()
            seen = link.capture(paths, snr_db, channel.bandwidth_hz, key)
            matrices = _bins_to_samples(paths, grid, channel.bandwidth_hz) @ modulator
            exact, loss = (each.T for each in _lmmse(matrices, seen.received.T, from_db(-snr_db)))
            if layout.block_spreading is not None:
                exact = exact @ layout.block_spreading.conj().T
                loss = loss.mean(axis=1, keepdims=True)
            # Ours is unbiased. Shrunk as the exact one is, deep fades do not swamp the mean.
            ours = seen.equalised * (1 - loss)
            errors.append([np.mean(np.abs(each - seen.symbols) ** 2) for each in (ours, exact)])
        excess_db.append(in_db(ratio_of_sums(errors)))
    return curve(waveform, [f"{each:g}" for each in _DOPPLERS], excess_db, 0, allowance=0.5)
