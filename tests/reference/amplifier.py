"""Rapp's amplifier and the receive filter, block by block."""

import numpy as np


def rapp(x, saturation, p):
    """y = x / (1 + (|x|^2 / saturation)^p)^(1 / 2p), with no change of phase."""
    return x / (1 + (abs(x) ** 2 / saturation) ** p) ** (1 / (2 * p))


def amplify(grid, x, saturation, p):
    """From x at four times the sample rate, (4 N, blocks), to what is sent at the sample rate.

    Also returns the ACLR in dB, the EVM and the output back-off in dB.
    """
    y = rapp(x, saturation, p)
    back_off_db = 10 * np.log10(saturation / np.mean(abs(y) ** 2))
    y /= np.vdot(x, y) / np.vdot(x, x)  # Bussgang's gain
    frequencies = np.fft.fftfreq(len(x), 1 / len(x))
    leaked = np.sum(abs(np.fft.fft(y - x, axis=0, norm="ortho")) ** 2, axis=1) / np.vdot(x, x).real

    def band(middle, width):
        return (frequencies >= middle - width / 2) & (frequencies < middle + width / 2)

    offset = round(grid.occupied * 20 / 19.08)
    inside, lower, upper = (leaked[band(f, grid.occupied)].sum() for f in (0, -offset, offset))
    sent = np.fft.ifft(np.fft.fft(y, axis=0) * band(0, grid.samples)[:, None], axis=0)[::4]
    return sent, 10 * np.log10((1 + inside) / max(lower, upper, 1e-30)), inside**0.5, back_off_db
