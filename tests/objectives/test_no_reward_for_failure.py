"""On average, no score rises as a link gets worse."""

import numpy as np
import pytest

from isac_gym import Config, simulate
from isac_gym.scenario import SNR
from isac_gym.simulation import episode_seeds, record_scenarios, sample_scenarios

SEEDS = episode_seeds(3, 60)


def mean_scores(snr_db=None, **settings):
    scenarios = sample_scenarios(SEEDS)
    if snr_db is not None:
        scenarios[:, SNR] = snr_db
    return record_scenarios(scenarios, SEEDS, Config(**settings)).scores[:, 0].mean(axis=0)


def test_a_joint_user_without_a_link_earns_no_joint_score():
    outcome = simulate((0.1, 0.1, 0.8, 20, 50e-9, 300, 20e6, 10), config={"waveforms": "fmcw"})
    assert outcome.metrics["outage"] == 1 and outcome.scores[0, 2] == 0 < outcome.scores[0, 0]


def test_no_score_rises_as_users_drop_into_outage():
    scores = [mean_scores(num_users=8, min_rate_bps_per_hz=rate) for rate in (0, 0.15, 1, 2.5, 6)]
    assert (np.diff(scores, axis=0) <= 0).all()
    assert (scores[-1][:, 1:] < scores[0][:, 1:]).all()


@pytest.mark.parametrize(
    "snrs_db", [(11, 6, 0, -8), (17.5, 12.5), (30, 24, 18.5)], ids=["qpsk", "16qam", "64qam"]
)
def test_no_score_rises_as_snr_falls_at_a_fixed_modulation(snrs_db):
    # A lone user has the cell's SNR, so that its modulation is known.
    scores = [mean_scores(snr_db, num_users=1) for snr_db in snrs_db]
    # Where a score has levelled off, what is left is the noise of 60 cells.
    assert np.diff(scores, axis=0).max() < 1e-3
