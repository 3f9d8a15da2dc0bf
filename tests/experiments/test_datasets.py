import numpy as np
import pytest

from isac_gym import simulate, simulation
from isac_gym.envs.storage import load_recording
from isac_gym.experiments.datasets import (
    episode_dataset,
    scenario_dataset,
    simulate_scenarios,
    write_dataset,
)
from isac_gym.jobs import shards


@pytest.fixture(autouse=True)
def simulated(monkeypatch):
    """Makes shards small, and lists the size of each one that is simulated."""
    sizes, simulate_shard = [], shards.Shard.simulate

    def counted(shard):
        sizes.append(len(shard.seeds))
        return simulate_shard(shard)

    monkeypatch.setattr(shards, "SHARD_STEPS", 8)
    monkeypatch.setattr(shards.Shard, "simulate", counted)
    return sizes


def test_sharded_episodes_equal_serial_ones(config, recording, assert_same, simulated):
    assert_same(episode_dataset(6, 5, config, workers=1), recording)
    assert simulated == [2, 2, 2]


def test_a_scenarios_row_is_what_simulate_gives(config):
    dataset = scenario_dataset(11, 3, config, workers=1)
    assert len(np.unique(dataset.scenarios[:, 0], axis=0)) == 11
    outcome = simulate(dataset.scenarios[9, 0], int(dataset.seeds[9]), config)
    assert np.array_equal(dataset.objectives[9, 0], outcome.objectives)


def test_given_scenarios_keep_their_order_and_seeds(config, recording, tmp_path, assert_same):
    seeds = [2**64 - 1, *range(9)]
    for scenarios in recording.scenarios.reshape(3, 10, 8)[:2]:
        result = simulate_scenarios(scenarios, seeds, config, directory=tmp_path, workers=1)
        expected = simulation.record_scenarios(scenarios, np.array(seeds, np.uint64), config)
        assert_same(result, expected)


def test_kept_shards_serve_a_longer_run_and_new_scoring(config, tmp_path, simulated, assert_same):
    scenario_dataset(16, 0, config, directory=tmp_path, workers=1)
    rescored = config.replace(epsilon=0.3, calibration={"papr_db": (5, 12, 0)})
    longer = scenario_dataset(19, 0, rescored, directory=tmp_path, workers=1)
    assert simulated == [8, 8, 3]
    assert_same(longer, scenario_dataset(19, 0, rescored, workers=1))


@pytest.mark.parametrize("change", ["seed", "physics", "ranges", "version", "kind", "damage"])
def test_a_shard_is_not_reused_after_a_change(change, config, tmp_path, simulated, monkeypatch):
    scenario_dataset(2, 0, config, directory=tmp_path, workers=1)
    if change == "version":
        monkeypatch.setattr(
            simulation.version, "SIMULATOR_VERSION", simulation.SIMULATOR_VERSION + 1
        )
    if change == "damage":
        next(tmp_path.iterdir()).write_bytes(b"PAR1")
    settings = {"physics": {"csi": "perfect"}, "ranges": {"ranges": {"snr_db": (0, 1)}}}
    make = episode_dataset if change == "kind" else scenario_dataset
    changed = config.replace(**settings.get(change, {}))
    make(2, int(change == "seed"), changed, directory=tmp_path, workers=1)
    assert simulated == [2, 2]


def test_a_worker_with_another_simulator_refuses(config, recording, monkeypatch):
    (shard,) = shards.plan_shards(config, recording.seeds)
    monkeypatch.setattr(simulation.version, "SIMULATOR_VERSION", simulation.SIMULATOR_VERSION + 1)
    with pytest.raises(ValueError, match="other physics"):
        shard.simulate()


def test_a_full_disk_loses_no_shard(config, tmp_path, simulated, monkeypatch, assert_same):
    def full(*_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a.parquet"
    with monkeypatch.context() as patch:
        patch.setattr("isac_gym.experiments.datasets.join_recordings", full)
        with pytest.raises(OSError, match="No space"):
            write_dataset(path, 140, 0, config, workers=1)
    assert not path.exists()
    write_dataset(path, 140, 0, config, workers=1)
    assert sum(simulated) == 140
    assert list(tmp_path.iterdir()) == [path]
    assert_same(load_recording(path), scenario_dataset(140, 0, config, workers=1))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: scenario_dataset(0), "number of scenarios"),
        (lambda: episode_dataset(10**9), "number of episodes"),
        (lambda: scenario_dataset(1, seed=-1), "seed"),
        (lambda: scenario_dataset(1, workers=0), "workers"),
        (lambda: simulate_scenarios([[1, 0, 0, 0, 0, 0, 1e7, 0]], [1, 2]), "seeds"),
        (lambda: simulate_scenarios([[1, 0, 0, 0, 0, 0, 1e7, 0]], [0.5]), "seed"),
        (lambda: simulate_scenarios([[1, 0, 0, 0, 0, 0, 20, 0]], [0]), "bandwidth_hz"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
