import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isac_gym.config.control import Control
from isac_gym.services import station
from isac_gym.services.kalman import ECHO
from isac_gym.services.scoring import TRUTH
from isac_gym.services.state import new_state
from isac_gym.services.terms import build_terms

#: At 0 dB, the Shannon capacity is the bandwidth.
CAPACITY_BPS = 1e6
Z = np.array([0, 1, 0, 0, 1e-8, 10, CAPACITY_BPS, 1.0])
SENSING, COMMUNICATION, JOINT = range(3)
seeded = settings(max_examples=25, deadline=None, derandomize=True)


class Bench:
    """Users stand still, 20 m apart. Two waveforms draw 10 W, and their radar is exact."""

    def __init__(self, services, steps, rates_bps=1e6, seed=0, switch_cost=0.0, **control):
        count = len(services)
        users = np.zeros((steps + 1, count), TRUTH)
        users["service"], users["x_m"] = np.transpose(services), 20 * (1 + np.arange(count))
        echoes = np.array([(x_m, 0, 0, 0.1, 0.001, 0.1) for x_m in users["x_m"][0]], ECHO)
        self.episode = station.Episode(
            np.tile(Z, (steps + 1, 1)),
            users,
            np.arange(2),
            np.full((steps, 2), 10, np.float32),
            np.ascontiguousarray(np.broadcast_to(rates_bps, (steps, 2, count)), np.float32).copy(),
            np.tile([0, count], (steps, 2, 1)),
            echoes,
        )
        self.terms = build_terms(Control(**{"supply_w": 100} | control), 0.1, 2.0, switch_cost)
        self.state = new_state(self.terms, count, 2)
        station.begin(self.terms, self.state, 0, np.uint64(seed), Z, users[0])

    def play(self, actions, state=None):
        return station.play(self.terms, state or self.state, self.episode, np.array(actions))


def served(reports):
    return reports["vector_reward"].sum(axis=1).tolist()


def random_bench(seed, steps=40):
    rng = np.random.default_rng(seed)
    services = rng.integers(3, size=(6, 5)).repeat(10, axis=1)[:, : steps + 1]
    rates = rng.exponential(1e6, (steps, 2, 6)) * (rng.random((steps, 2, 6)) < 0.8)
    bench = Bench(services, steps, rates, seed, 0.2, load=(0.1, 1), supply_w=12, store_j=3)
    return bench, rng.integers(3, size=steps)


@seeded
@given(st.integers(0, 10**6))
def test_bits_and_joules_are_conserved(seed):
    bench, actions = random_bench(seed)
    reports = bench.play(actions)
    kept = np.cumsum(reports["arrived_bits"] - reports["delivered_bits"] - reports["dropped_bits"])
    np.testing.assert_allclose(kept, reports["queued_bits"], atol=1e-6)
    gained = np.cumsum(12 * 0.1 - reports["spent_j"] - reports["spilled_j"])
    np.testing.assert_allclose(1.5 + gained, reports["stored_j"], atol=1e-9)
    assert 0 <= reports["stored_j"].min() <= reports["stored_j"].max() <= 3
    np.testing.assert_allclose(reports["spent_j"], 1.65 * reports["awake"])
    assert np.array_equal(reports["awake"] ^ reports["unpaid"], actions > 0)
    assert not reports["delivered_bits"][~reports["awake"]].any()
    assert reports["airtime_s"].max() <= 0.1


@pytest.mark.parametrize("utilisation", [0.3, 0.7])
def test_delay_is_that_of_a_slotted_m_d_1_queue(utilisation):
    # A burst takes exactly one interval to send, and its average bit leaves halfway through.
    steps, control = 100_000, {"bursts_per_s": 10 * utilisation, "delay_budget_s": 5}
    reports = Bench([COMMUNICATION], steps, load=utilisation, **control).play([1] * steps)
    delay_s = np.average(reports["delay_s"], weights=reports["delivered_bits"])
    assert not reports["dropped_bits"].any()
    assert delay_s == pytest.approx(0.1 * (utilisation / (2 * (1 - utilisation)) + 0.5), rel=0.03)
    assert reports["airtime_s"].mean() == pytest.approx(0.1 * utilisation, rel=0.02)


def test_the_earliest_deadline_goes_first_however_slow_its_user():
    bench = Bench([COMMUNICATION] * 2, 1, rates_bps=[1e6, 1e4])
    bench.state.backlog[0] = [[0, 800], [5e4, 0], [0, 0]]
    (report,) = bench.play([1])
    assert report["dropped_bits"] == 0
    assert report["delivered_bits"] == pytest.approx(800 + 0.02 * 1e6)


def test_a_data_user_is_served_from_a_delivery_until_a_drop():
    reports = Bench([COMMUNICATION], 7, bursts_per_s=50).play([0, 1, 0, 0, 0, 0, 1])
    assert served(reports) == [0, 1, 1, 1, 0, 0, 1]
    assert (reports["dropped_bits"] > 0).tolist() == [0, 0, 0, 0, 1, 1, 0]
    assert reports["delay_s"][4] == pytest.approx(0.3)


@seeded
@given(st.integers(0, 10**6))
def test_dropping_a_user_never_pays_that_step(seed):
    bench, actions = random_bench(seed)
    bench.play(actions[:-1])
    sleeping, sending = (bench.play([action], bench.state.copy())[0] for action in (0, 1))
    assert sleeping["vector_reward"][COMMUNICATION] <= sending["vector_reward"][COMMUNICATION]


def test_a_user_in_outage_counts_against_the_cell_and_a_joint_user_needs_both():
    services = [SENSING, COMMUNICATION, COMMUNICATION, JOINT, JOINT]
    rewards = Bench(services, 3, [0, 1e7, 0, 1e7, 0]).play([1] * 3)["vector_reward"]
    assert (rewards * 5).tolist() == [[0, 1, 0], [0, 1, 0], [1, 1, 1]]


@pytest.mark.parametrize(
    ("actions", "hits", "expected"),
    [
        ([1, 0, 1, 0, 1], 3, [0, 0, 0, 0, 1]),
        ([1, 0, 0, 1, 0, 1], 3, [0] * 6),
        ([0, 1, 0], 1, [0, 1, 1]),
    ],
)
def test_a_track_needs_its_hits_within_five_intervals(actions, hits, expected):
    assert served(Bench([SENSING], 6, confirm_hits=hits).play(actions)) == expected


def test_a_track_coasts_and_is_then_lost():
    reports = Bench([SENSING], 7, coast_s=0.2).play([1, 1, 1, 0, 0, 0, 1])
    assert served(reports) == [0, 0, 1, 1, 1, 0, 0]
    assert reports["lost_tracks"].tolist() == [0, 0, 0, 0, 0, 1, 0]


def test_a_track_on_no_target_is_false_and_one_track_serves_one_user():
    bench = Bench([SENSING] * 2, 3, required_error_m=2)
    bench.episode.users["x_m"][:, 1] = 20.5
    report = bench.play([1] * 3)[-1]
    assert (report["confirmed_tracks"], report["false_tracks"]) == (2, 1)
    assert report["vector_reward"][SENSING] == 0.5
    assert report["track_error_m"] == pytest.approx((0 + 10) / 2)


def test_neither_tracker_nor_observation_reads_the_truth():
    (bench, actions), (misled, _) = random_bench(3), random_bench(3)
    misled.episode.users["y_m"] = 50
    assert served(bench.play(actions)) != served(misled.play(actions))
    for name in ("stations", "backlog", "calls", "tracks", "known"):
        assert getattr(bench.state, name).tobytes() == getattr(misled.state, name).tobytes()


def test_a_switch_blanks_its_share_of_the_interval_and_sleep_keeps_the_waveform():
    bench = Bench([COMMUNICATION], 5, 1e3, switch_cost=0.25, load=1)
    reports = bench.play([1, 0, 1, 2, 2])
    assert reports["switched"].tolist() == [0, 0, 0, 1, 0]
    np.testing.assert_allclose(reports["delivered_bits"], [100, 0, 100, 75, 100])


def test_traffic_is_the_same_whatever_the_policy_and_a_copy_is_independent():
    bench, actions = random_bench(4)
    start = bench.state.copy()
    first, asleep = bench.play(actions), bench.play(0 * actions, start.copy())
    assert np.array_equal(first["arrived_bits"], asleep["arrived_bits"])
    assert not asleep["vector_reward"].any()
    assert np.array_equal(bench.play(actions, start), first)


@pytest.mark.parametrize(
    "bad",
    [
        {"load": (0.5, 0.1)},
        {"load": -1},
        {"load": float("nan")},
        {"supply_w": -1},
        {"store_j": 0},
        {"delay_budget_s": 0.05},
        {"confirm_hits": 6},
        {"power_levels_db": (0, 0)},
        {"power_levels_db": (3,)},
        {"sensing_shares": ()},
    ],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        build_terms(Control(**bad), 0.1, 1.0, 0.0)
