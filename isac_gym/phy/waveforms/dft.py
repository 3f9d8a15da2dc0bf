"""The unitary DFT of any size, as a matrix and as the sparse factors of a fast transform."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_diag, csr_array, diags_array

#: Beyond this, Rader's method needs fewer multiplications than a prime size's whole matrix.
_LARGEST_DENSE = 47


def dft_matrix(size: int) -> NDArray[np.complex128]:
    return np.fft.fft(np.eye(size), norm="ortho")


def dft_factors(size: int, inverse: bool = False) -> list[csr_array]:
    """The unitary DFT as Cooley and Tukey's sparse factors, the first to act first."""
    factors, rest = [], size
    while True:
        radix = next((r for r in (4, *range(2, int(rest**0.5) + 1)) if rest % r == 0), rest)
        if radix == rest:
            break
        # Combine the transforms of `radix` interleaved subsequences.
        k, part = np.divmod(np.arange(rest * radix), radix)
        turns = np.exp(-2j * np.pi * k * part / rest) / np.sqrt(radix)
        starts = np.arange(rest + 1) * radix
        factors.append(csr_array((turns, k % (rest // radix) * radix + part, starts)))
        rest //= radix
    first = [csr_array(dft_matrix(rest))] if rest <= _LARGEST_DENSE else _rader(rest)
    whole = [_interleaved(factor, size) for factor in first + factors[::-1]]
    return [factor.conj() for factor in whole] if inverse else whole


def _interleaved(factor: Any, size: int) -> csr_array:
    """The factor, applied to each of the interleaved subsequences that make up `size`."""
    entries, copies = factor.tocoo(), size // factor.shape[0]
    places = ((index[:, None] * copies + np.arange(copies)).ravel() for index in entries.coords)
    return csr_array((entries.data.repeat(copies), tuple(places)), (size, size))


def _rader(prime: int) -> list[Any]:
    """Taken in the order of a generator's powers, all but entry 0 is a cyclic convolution."""
    rest = prime - 1
    cycles = ([pow(base, n, prime) for n in range(rest)] for base in range(2, prime))
    powers = np.array(next(cycle for cycle in cycles if len(set(cycle)) == rest))
    backwards = powers[-np.arange(rest)]
    ones, natural = np.ones(prime, complex), np.arange(prime)
    gather = csr_array((ones, (natural, np.r_[0, powers])))
    scatter = csr_array((ones, (np.r_[0, backwards], natural)))
    response = np.r_[1, np.fft.fft(np.exp(-2j * np.pi * backwards / prime))]
    # Entry 0 is added to every output, and output 0 is the sum of all entries.
    through_zero = csr_array(([rest**0.5] * 2, ([0, 1], [1, 0])), (prime, prime))
    middle = csr_array(diags_array(response) + through_zero) / np.sqrt(prime)
    forth = [csr_array(block_diag([np.ones((1, 1)), each])) for each in dft_factors(rest)]
    back = [each.conj() for each in forth]
    return [forth[0] @ gather, *forth[1:], middle, *back[:-1], scatter @ back[-1]]
