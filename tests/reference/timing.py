"""Where a receiver puts its FFT window, and the frequency to which it tunes."""

import numpy as np


def lost_power(grid, delays, powers):
    """Sum of power (1 - share^2), where `share` of the window holds a ray's wanted block.

    The share is 1 for a delay within the prefix, and falls by 1 / N a sample on either side.
    """
    outside = np.maximum(np.maximum(delays - grid.cp, -delays), 0)
    return (1 - np.maximum(1 - outside / grid.samples, 0) ** 2) @ powers


def lock(grid, rays, step=1 / 16):
    """The rays as seen from the earliest timing that loses least, and from their mean Doppler."""
    gains, delays, dopplers = np.array(rays).T
    powers, delays = abs(gains) ** 2, delays.real
    starts = np.arange(delays.min(), delays.max() + step, step)
    start = starts[lost_power(grid, delays - starts[:, None], powers).argmin()]
    return np.transpose([gains, delays - start, dopplers - np.average(dopplers, weights=powers)])
