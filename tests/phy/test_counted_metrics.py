import numpy as np
import pytest

from isac_gym import Config, Frame, simulate
from isac_gym.phy.transceiver import build_transceivers
from isac_gym.scenario import SPEED_OF_LIGHT_MPS

Z = (0.2, 0.5, 0.3, 18, 80e-9, 10, 40e6, 2)


class ImpulsePilot:
    name = "impulse-pilot"

    def frame(self, grid):
        return Frame(pilot=np.ones(grid.occupied), spreading=None)


def test_every_block_of_a_repeated_pilot_counts_in_the_papr():
    papr_db = simulate(Z, config=Config(waveforms=ImpulsePilot())).metrics["papr_db"][0]
    assert papr_db == pytest.approx(10 * np.log10(112), abs=0.2)


def test_the_radar_dwells_for_no_longer_than_an_interval():
    config = Config(waveforms="fmcw", carrier_hz=3.5e9, ranges={"speed_mps": (0, 3)})
    finest_mps = SPEED_OF_LIGHT_MPS / config.carrier_hz / (2 * config.interval_s)
    resolution = simulate(Z, config=config).metrics["velocity_resolution_mps"][0]
    assert resolution == pytest.approx(1.44 * finest_mps, rel=0.02)  # Hann's half-power width


def test_operations_do_not_depend_on_where_the_pilots_lie():
    blocks, comb = (
        build_transceivers(w, Config()).first.costs for w in ("ofdm", "ofdm(comb=true)")
    )
    assert blocks.multiplies == comb.multiplies


def test_an_equaliser_is_charged_for_the_iterations_that_it_makes():
    def watts(equalizer, doppler_hz):
        config = Config(waveforms="otfs", csi="perfect", equalizer=equalizer, num_users=4)
        metrics = simulate((0, 1, 0, 30, 100e-9, doppler_hz, 5e6, 70), config=config).metrics
        return (metrics["throughput_bps"] / metrics["energy_efficiency_bpj"])[0]

    assert watts("one-tap", 4000) == pytest.approx(watts("one-tap", 0))
    assert watts("one-tap", 0) < watts("lmmse", 0) < watts("lmmse", 4000) < watts("ep", 4000)
