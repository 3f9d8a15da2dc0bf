"""Whatever a student calls from Python works or raises. None of it may crash the interpreter."""

import doctest
import importlib
import inspect
import os
import pkgutil
import subprocess
import sys

import numba
import numpy as np
import pytest

import isac_gym
from isac_gym.numerics import lanes
from isac_gym.numerics.tiles import pack, unpack
from isac_gym.phy.link import FRAME, serve
from isac_gym.phy.receiver.buffers import new_buffers
from isac_gym.phy.receiver.equalizer import match
from isac_gym.phy.transceiver import build_transceivers
from isac_gym.phy.transmitter import transmit
from isac_gym.scene import PATH
from isac_gym.simulation import probe

OFDM = build_transceivers("ofdm", isac_gym.Config()).first
TINY = {"num_users": 2, "waveforms": "otfs", "radar_pulses": 8, "cell_radius_m": 30}
TINY["grid"] = {"samples": 16, "occupied": 14, "blocks": 8, "cp": 4}
Z = (0, 0.5, 0.5, 18, 80e-9, 900, 20e6, 15)


def test_a_stage_runs_as_python_and_raises_on_a_buffer_that_is_too_small():
    ones = np.ones((112, 14))
    buffers = new_buffers(-(-14 // lanes.WIDTH), 128, 112, 1)._replace(
        bins=pack(3 * ones), response=pack(2j * ones)
    )
    buffers.noise[:] = 0.5
    match(OFDM.receiver.despreader, buffers)
    np.testing.assert_allclose(unpack(buffers.matched, 14), -12j * ones, rtol=1e-6)
    with pytest.raises(IndexError):
        match(OFDM.receiver.despreader, buffers._replace(bins=pack(ones[:5])))


def test_no_stage_is_entered_as_compiled_code():
    stages = [
        value
        for package in ("numerics", "cell", "phy")
        for found in pkgutil.walk_packages(
            [f"{isac_gym.__path__[0]}/{package}"], f"isac_gym.{package}."
        )
        for value in vars(importlib.import_module(found.name)).values()
        if hasattr(value, "targetoptions") or hasattr(value, "compiled")
    ]
    assert len(stages) > 50
    assert all(inspect.isfunction(each) or each.targetoptions["boundscheck"] for each in stages)


def test_kernels_refuse_arguments_that_do_not_fit():
    paths, key = np.array([[(1, 0, 0, 1)]], PATH), np.uint64(0)
    small = build_transceivers("ofdm", isac_gym.resolve_config(TINY)).first
    with pytest.raises(IndexError):
        serve(OFDM.transmitter, OFDM.receiver, paths, np.ones(5), 1e6, 2, key, np.zeros(5, FRAME))
    for transmitter, receiver in (
        (small.transmitter, OFDM.receiver),
        (OFDM.transmitter, small.receiver),
    ):
        with pytest.raises(ValueError, match="the transmitter's own"):
            serve(transmitter, receiver, paths, np.ones(1), 1e6, 2, key, np.zeros(1, FRAME))
    with pytest.raises(ValueError, match="tail"):
        transmit(OFDM.transmitter, 2, key, 0, -500)


@pytest.mark.parametrize("path", [(1, 0, 0, 0), (1, np.nan, 0, 1), (1, 0, np.inf, 1)])
def test_paths_that_have_no_statistics_are_refused(path):
    paths, snr, frames = np.array([[path]], PATH), np.ones(1), np.zeros(1, FRAME)
    with pytest.raises(ValueError, match="paths must be finite"):
        serve(OFDM.transmitter, OFDM.receiver, paths, snr, 1e6, 2, np.uint64(0), frames)
    with pytest.raises(ValueError, match="paths must be finite"):
        build_transceivers("ofdm", isac_gym.Config()).choose(paths, snr, 1e6)


@pytest.mark.parametrize("bits", [-2, 3, 10])
def test_a_modulation_that_cannot_be_sent_is_not_reported_as_free_of_errors(bits):
    paths, frames = np.array([[(1, 0, 0, 1)]], PATH), np.zeros(1, FRAME)
    with pytest.raises(ValueError, match="fixed_bits"):
        serve(OFDM.transmitter, OFDM.receiver, paths, np.ones(1), 1e6, bits, np.uint64(0), frames)


def test_without_the_compiler_a_step_says_so_and_gives_the_same_numbers():
    program = f"import isac_gym; print(*isac_gym.simulate({Z}, config={TINY}).objectives[0])"
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    ran = subprocess.run(
        [sys.executable, "-c", program], env=settings, capture_output=True, text=True
    )
    assert "NUMBA_DISABLE_JIT is set" in ran.stderr
    expected = isac_gym.simulate(Z, config=TINY).objectives[0]
    np.testing.assert_allclose(np.array(ran.stdout.split(), float), expected, atol=1e-4)


@pytest.mark.parametrize("module", [lanes, probe])
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@pytest.mark.parametrize("run", [lambda function: function, numba.njit], ids=["plain", "compiled"])
def test_complex_lanes_are_refused_by_name_where_real_ones_are_needed(run):
    tile = pack(np.eye(2))
    with pytest.raises((TypeError, numba.TypingError), match="pair takes real lanes"):
        run(lambda tile: lanes.store(tile, 0, lanes.pair(1.0, lanes.load(tile, 0))))(tile)
