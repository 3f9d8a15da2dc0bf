"""Code that is compiled through the hooks does what its Python does, and frees what it takes."""

import sys
from typing import Any, NamedTuple

import numba
import numpy as np
import pytest

from isac_gym.numerics import jit
from isac_gym.numerics.jit import allocating, kernel, stage

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


class Pair(NamedTuple):
    first: Any
    second: Any


Pair.__module__ = "isac_gym.pair"  # Only the package's own tuples are passed by address.


@pytest.fixture(autouse=True)
def no_disk_cache(monkeypatch):
    monkeypatch.setattr(jit, "cache_in", lambda directory, compiled: None)


def test_a_tuple_keeps_its_value_when_a_loop_passes_the_next():
    @stage
    def follow(pair):
        return Pair(pair.second, pair.first + pair.second)

    @stage
    def weigh(old, nested):
        return 100 * old.first + follow(nested.first).second + nested.second

    def run(pair):
        total, given = 0, pair
        for turn in range(6):
            old, pair = pair, follow(pair)
            total += weigh(old, Pair(pair, turn)) + weigh(given, Pair(old, turn))
        return total, pair.first, given.second

    assert kernel(run)(Pair(1, 2)) == run(Pair(1, 2))


@pytest.mark.parametrize("dtype", ["?", [("a", "i1"), ("b", "f8")]])
def test_a_row_is_numpys_row(dtype):
    @allocating
    def row(array, index):
        return array[index]

    @kernel
    def rows(array, last):
        return row(array, -2), row(array, last)

    for shape in (200, 2, 4), (200, 0, 4):
        array = (np.random.default_rng(0).random(shape) * 2).astype(int).astype(dtype)
        array.flags.writeable = False
        for got, index in zip(rows(array, np.uint8(199)), (-2, 199), strict=True):
            np.testing.assert_array_equal(got, array[index], strict=True)
            assert not got.flags.writeable


def test_returned_arguments_and_rows_hold_one_reference_each():
    @allocating
    def parts(pair):
        return pair.first, pair.second[1]

    @kernel
    def returned(array, other):
        return array, parts(Pair(array, other))

    array, other = np.arange(3.0), np.eye(2)
    before = sys.getrefcount(array), sys.getrefcount(other)
    same, (again, row) = returned(array, other)
    assert same is again is array
    assert row.tolist() == [0, 1]
    assert sys.getrefcount(other) == before[1] + 1
    del same, again, row
    assert (sys.getrefcount(array), sys.getrefcount(other)) == before


def test_two_stages_that_define_the_same_helper_are_linked():
    @allocating
    def positive(value):
        if value <= 0:
            raise ValueError("too small", value)
        return value

    @allocating
    def digit(value):
        if value > 9:
            raise ValueError("too large", value)
        return value

    assert kernel(lambda value: positive(value) + digit(value))(4) == 8


def test_numbas_own_compiler_can_call_a_stage_and_a_kernel_that_share_it():
    @stage
    def total(pair):
        return pair.first[1][-1] + pair.second

    @kernel
    def twice(pair):
        return 2 * total(pair)

    @numba.njit
    def both(pair):
        return total(pair) + twice(pair)

    assert both(Pair(np.eye(2), 4.0)) == 15
