"""A uniform circular array of isotropic elements. Unlike a line, it tells front from back."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import stage

#: Between neighbours, in wavelengths. At a half, eight elements have a sidelobe only 4 dB down;
#: at this spacing none exceeds the -7.9 dB of a continuous ring.
SPACING = 0.35
#: The steering table has this many bearings for each beam.
STEPS_PER_BEAM = 8
#: The first zero of J0, which is a ring's pattern.
_FIRST_NULL = 2.405


class Array(NamedTuple):
    elements: int
    #: The radius times 2 pi over the wavelength.
    aperture: float
    #: From the beam's centre to its first null. A pair's has a mirror image, so takes in all.
    lobe_rad: float
    #: The response to evenly spaced bearings from 0, (bearings, elements), of length 1.
    steering: NDArray[np.complex64]
    beams: int


def build_array(elements: int) -> Array:
    if elements == 1:
        return Array(1, 0.0, math.pi, np.ones((1, 1), np.complex64), 1)
    aperture = math.pi * SPACING / math.sin(math.pi / elements)
    # They cross about 1.3 dB down. Of three, a pair of elements would have two alike side by side,
    # and neither would ever hold a peak.
    beams = max(math.ceil(1.5 * elements), 4)
    bearings = np.arange(beams * STEPS_PER_BEAM) / (beams * STEPS_PER_BEAM)
    angles = 2 * np.pi * np.subtract.outer(bearings, np.arange(elements) / elements)
    steering = np.exp(1j * aperture * np.cos(angles)) / math.sqrt(elements)
    lobe_rad = _FIRST_NULL / aperture if elements > 2 else math.pi
    return Array(elements, aperture, lobe_rad, steering.astype(np.complex64), beams)


@stage
def steer(array: Array, bearing_rad: float, out: NDArray[np.complex64]) -> None:
    """out[e] = exp(j aperture cos(bearing - 2 pi e / elements)): an echo's phase at element e."""
    for element in range(array.elements):
        angle = bearing_rad - 2 * math.pi * element / array.elements
        out[element] = cmath.rect(1.0, array.aperture * math.cos(angle))
