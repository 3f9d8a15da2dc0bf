"""Each SIMD building block against the plain NumPy formula."""

import numba
import numpy as np
import pytest
from scipy import stats

from isac_gym.numerics import functions, lanes, random, sparse, tiles
from isac_gym.numerics.fft import TWIDDLES, fft
from isac_gym.numerics.lanes import WIDTH
from isac_gym.phy.waveforms.dft import dft_factors, dft_matrix


def gaussian(*shape):
    return np.random.default_rng(0).standard_normal((*shape, 2)) @ [1, 1j]


def from_python(stage):
    return numba.njit(lambda *arguments: stage(*arguments))


run_fft, fill_gaussian = from_python(fft), from_python(random.fill_gaussian)


@pytest.mark.parametrize("size", [16, 32, 128, 256, 2048])
@pytest.mark.parametrize("inverse", [False, True])
def test_fft_equals_numpys(size, inverse):
    x, out = gaussian(size, WIDTH), tiles.new_stack(1, size)
    run_fft(tiles.pack(x)[0], out[0], size, TWIDDLES, inverse)
    expected = np.fft.ifft(x, axis=0) * size if inverse else np.fft.fft(x, axis=0)
    np.testing.assert_allclose(
        tiles.unpack(out, WIDTH), expected, atol=2e-6 * size**0.5 * np.log2(size)
    )


def test_matrix_products_of_awkward_sizes():
    x, left, right = gaussian(7, 21), gaussian(5, 7).astype(np.complex64), gaussian(21, 35)
    out = tiles.new_stack(-(-35 // WIDTH), 7)
    from_python(tiles.mix_columns)(tiles.pack(x), 7, tiles.pack(right), out)
    np.testing.assert_allclose(tiles.unpack(out, 35), x @ right, atol=1e-4)
    from_python(tiles.mix_rows)(left, tiles.pack(x)[0], out[0])
    np.testing.assert_allclose(tiles.unpack(out, WIDTH)[:5], left @ x[:, :WIDTH], atol=1e-4)


def test_sparse_factors_multiply_to_the_dft():
    apply = from_python(sparse.apply_chain)
    for size in (1, 13, 91, 96, 112):
        x = gaussian(size, WIDTH)
        stack = tiles.pack(x)
        apply(sparse.chain(dft_factors(size)), stack[0], np.empty_like(stack[0]))
        np.testing.assert_allclose(tiles.unpack(stack, WIDTH), dft_matrix(size) @ x, atol=1e-5)


@pytest.mark.parametrize(
    ("function", "exact", "x", "tolerance"),
    [
        (functions.exp2, np.exp2, np.linspace(-90, 10, 1600), {"rtol": 1e-5}),
        (functions.log2, np.log2, np.geomspace(1e-10, 100, 1600), {"atol": 4e-6}),
        (
            functions.phasor,
            lambda x: np.exp(2j * np.pi * x),
            np.linspace(-3, 3, 1600),
            {"atol": 1e-6},
        ),
    ],
)
def test_elementary_functions(function, exact, x, tolerance):
    @numba.njit
    def apply(tile):
        for row in range(len(tile)):
            lanes.store(tile, row, function(lanes.real(lanes.load(tile, row))) + 0j)

    x = x.astype(np.float32).reshape(-1, WIDTH)
    stack = tiles.pack(x)
    apply(stack[0])
    np.testing.assert_allclose(tiles.unpack(stack, WIDTH), exact(x.astype(float)), **tolerance)


def test_threefry_gives_the_published_answer():
    stack = tiles.new_stack(1, 1)
    from_python(random.fill_words)(stack, 1, np.uint64(0))
    # Random123's known answer for 13 rounds, a zero key and counter.
    assert stack.view(np.uint32)[0, 0, [0, WIDTH]].tolist() == [0x9D1C5EC6, 0x8BD50731]


def test_noise_is_white_circular_gaussian():
    stack, other = (
        tiles.new_stack(tiles.GRAIN_GROUPS, 10_001),
        tiles.new_stack(tiles.GRAIN_GROUPS, 10_001),
    )
    fill_gaussian(stack, 10_001, np.uint64(1), 4.0)
    fill_gaussian(other, 10_001, np.uint64(2), 4.0)
    noise, second = (tiles.unpack(each, 16).ravel() / 2 for each in (stack, other))
    for part in (noise.real, noise.imag):
        assert stats.kstest(part * 2**0.5, "norm").pvalue > 1e-3
    assert stats.kstest(np.abs(noise) ** 2, "expon").pvalue > 1e-3
    for partner in (noise.conj(), second, *(np.roll(noise, by) for by in (1, 8, 16))):
        assert abs(np.vdot(partner, noise)) < 4 * (2 * noise.size) ** 0.5
