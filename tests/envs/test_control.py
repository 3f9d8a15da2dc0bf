import pickle
from copy import deepcopy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pyarrow.parquet as pq
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from typer.testing import CliRunner

import isac_gym
from isac_gym import SLEEP, Action, Config, Control, control_config
from isac_gym.cli import app
from isac_gym.config.presets import CONTROL_PRESETS
from isac_gym.envs.control.planning import Rehearsal
from isac_gym.envs.storage import save_recording
from isac_gym.experiments.datasets import episode_dataset
from isac_gym.jobs import shards
from isac_gym.simulation import episode_seeds
from isac_gym.simulation.control import record_control

ID, FORMS = "ISACControl-v0", ("multi", "flat", "box")
SMALL = {"num_users": 6, "episode_steps": 6, "waveforms": ("ofdm", "fmcw")}
LEVELS = {"sensing_shares": (0.5, 0.9)}
ARRAYS = ("seeds", "scenarios", "users", "transmit_w", "rates_bps", "echo_counts", "echoes")
pytestmark = pytest.mark.filterwarnings("ignore::isac_gym.envs.replay.RecordingRepeats")


@pytest.fixture(scope="module")
def small():
    return control_config(**SMALL, **LEVELS)


@pytest.fixture(scope="module")
def recorded(small):
    return record_control(episode_seeds(5, 4), small)


def same_radio(ours, theirs):
    return all(getattr(ours, name).tobytes() == getattr(theirs, name).tobytes() for name in ARRAYS)


def infos(env, actions, **reset):
    env.reset(**reset)
    return [env.step(action)[4] for action in actions]


@pytest.mark.parametrize("form", FORMS)
def test_both_checkers_pass(small, form):
    env = gym.make(ID, config=small, actions=form).unwrapped
    check_env(env, skip_render_check=True)
    sb3_check_env(env)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", [ID, f"mo-{ID}"])
def test_a_replay_is_the_live_env_to_the_bit(small, recorded, assert_same_play, name, form):
    settings = {"actions": form, "supply_w": 8, "confirm_hits": 2, "switch_cost": 0.5}
    live, replay = (
        gym.make(name, config=small, **settings),
        gym.make(name, recording=recorded, **settings),
    )
    assert_same_play(live, replay, 20)


@pytest.mark.parametrize("form", FORMS)
def test_the_native_vector_env_is_the_single_one_many_times(small, assert_same_play, form):
    ours = gym.make_vec(ID, 3, config=small, actions=form, threads=2)
    theirs = gym.make_vec(ID, 3, "sync", config=small, actions=form)
    assert_same_play(ours, theirs, 9)


def test_a_vector_replay_deals_out_the_episodes(recorded):
    envs, single = gym.make_vec(ID, 2, recording=recorded), gym.make(ID, recording=recorded)
    envs.reset(seed=0)
    action = Action("ofdm", -6)
    played = [envs.step([action, action])[4] for _ in range(13)]
    for cell, first, episode in ((0, 0, 0), (1, 0, 1), (0, 7, 2), (1, 7, 3)):
        expected = infos(single, [action] * 6, options={"episode": episode})
        for ours, theirs in zip(played[first : first + 6], expected, strict=True):
            assert all(np.array_equal(ours[key][cell], value) for key, value in theirs.items())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_has_every_action_and_one_meaning(small, form):
    description = gym.make(ID, config=small, actions=form).unwrapped.description
    translate = description.form
    assert description.actions[:3] == (SLEEP, Action("ofdm", -6, 0.5), Action("ofdm", -6, 0.9))
    for index, action in enumerate(description.actions):
        member = translate.member(index)
        assert translate.space.contains(member)
        assert translate.index(member) == translate.index(deepcopy(action)) == index
    translate.space.seed(0)
    assert {translate.index(translate.space.sample()) for _ in range(200)} == set(range(9))


def test_levels_count_upwards_from_sleep(small):
    multi, box = (
        gym.make(ID, config=small, actions=f).unwrapped.description.form for f in ("multi", "box")
    )
    assert multi.action([1, 0, 1]) is box.action([0, 1, -1, 1]) is SLEEP
    assert multi.action([1, 2, 0]) == box.action([0, 1, 1, -1]) == Action(1, 0, 0.5)


@pytest.mark.parametrize(
    ("form", "action", "named"),
    [
        ("multi", [0, 3, 0], "power level"),
        ("multi", [0.5, 1, 0], "waveform"),
        ("multi", 1, "3 values"),
        ("flat", 9, "action must be"),
        ("flat", -1, "action must be"),
        ("box", [0, 0, np.nan, 0], "power"),
        ("box", [np.nan, 0, 0, 0], "preference"),
        ("box", [0, 0, 0, 1.5], "share"),
        ("flat", Action("ofdm", np.nan), "power_db"),
        ("flat", Action("ofdm", 3), "power_db"),
        ("flat", Action("ofdm", 0, 2), "sensing_share"),
        ("flat", Action("ofdn"), "Did you mean 'ofdm'"),
        ("flat", Action("ofdm", -3), "recorded"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(recorded, assert_identical, form, action, named):
    good = Action("ofdm", -6)
    for make, bad, fine in (
        (gym.make, action, good),
        (lambda *a, **k: gym.make_vec(*a, 2, **k), [good, action], [good, good]),
    ):
        env, twin = (make(ID, recording=recorded, actions=form) for _ in range(2))
        env.reset(seed=0), twin.reset(seed=0)
        with pytest.raises(ValueError, match=named):
            env.step(bad)
        assert_identical(env.step(fine), twin.step(fine))


@pytest.mark.parametrize(
    "bad",
    [
        {"load": 3},
        {"supply_w": -1},
        {"delay_budget_s": 0.01},
        {"actions": "tuple"},
        {"array_elements": 1},
        {"switch_cost": 2},
        {"suply_w": 1},
        {"objective": lambda metrics: (0, 0, 0)},
    ],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        gym.make(ID, **bad)


def test_more_power_costs_more_and_the_share_trades_echoes_for_rate(recorded):
    def by_level(values):
        return values.mean(axis=(0, 1)).reshape(2, 2, 2, -1).mean(axis=-1)

    watts, rates, echoes = map(
        by_level, (recorded.transmit_w, recorded.rates_bps, recorded.echo_counts)
    )
    assert (watts[:, 1] > 2 * watts[:, 0]).all()
    assert (watts[0] > 2 * watts[1]).all()  # OFDM's PAPR
    assert (np.diff(rates[0], axis=0) > 0).all()
    assert (np.diff(rates[0], axis=1) < 0).all()
    assert echoes[1, 1, 1] > echoes[1, 0, 0]


def test_a_live_action_may_lie_between_the_levels(small):
    env = gym.make(ID, config=small)
    spent = [infos(env, [Action("ofdm", db)], seed=1)[0]["spent_j"] for db in (-6, -3, 0)]
    assert spent[0] < spent[1] < spent[2]


def test_sleeping_throughout_serves_nobody_and_spends_nothing(recorded):
    played = infos(gym.make(ID, recording=recorded), [SLEEP] * 6)
    assert not any(info["vector_reward"].any() or info["spent_j"] for info in played)
    assert sum(info["dropped_bits"] for info in played) > 0


def test_a_rehearsal_and_the_outcome_pay_what_the_env_pays(recorded):
    env = gym.make(ID, recording=recorded, actions="flat", supply_w=20).unwrapped
    actions, rehearsal = [2, 8, 8, 0, 1, 3], Rehearsal(env.description, 2)
    reports = rehearsal.play(rehearsal.start(), actions)
    env.reset(options={"episode": 2})
    for action, report in zip(actions, reports, strict=True):
        outcome = env.outcome()
        observation, reward, _, _, info = env.step(action)
        assert all(np.array_equal(report[name], info[name]) for name in reports.dtype.names)
        assert outcome.utilities[action] == pytest.approx(reward)
        assert env.observation_space.contains(observation)
    assert reports["vector_reward"].any()
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("actions", [[1, 9], [1, -1], [1] * 7, [1.7], ["1"], [[1, 2]]])
def test_a_rehearsal_takes_all_of_its_actions_or_none(recorded, actions):
    rehearsal = Rehearsal(gym.make(ID, recording=recorded).unwrapped.description, 0)
    state = rehearsal.start()
    with pytest.raises(ValueError, match="action"):
        rehearsal.play(state, actions)
    assert state.stations.tobytes() == rehearsal.start().stations.tobytes()


def test_cutting_every_link_serves_fewer_users_in_a_cell_of_even_demand():
    env, z = gym.make(ID, episode_steps=30), (0.34, 0.33, 0.33, 20, 50e-9, 300, 80e6, 6)

    def served(action):
        episodes = (infos(env, [action] * 30, seed=s, options={"scenario": z}) for s in range(3))
        return sum(info["vector_reward"].sum() for episode in episodes for info in episode)

    radar_only = Action("fmcw", -6, 0.9), Action("fmcw", 0, 0.9), Action("ofdm", -6, 1)
    assert 0 < max(map(served, radar_only)) < served(Action("ofdm", -6, 0.5))


def test_the_observation_has_the_queues_the_store_and_the_waveform(recorded):
    env = gym.make(ID, recording=recorded)
    parts = env.unwrapped.description.parts
    env.reset()
    observation, *_, info = env.step(Action("fmcw"))
    assert observation[parts["waveform_in_use"]].tolist() == [0, 1]
    assert observation[parts["energy"]] == pytest.approx([info["stored_j"] / 10, 0])
    assert observation[parts["tracks"]][0] * 6 == pytest.approx(recorded.echo_counts[0, 0, 6])
    assert (observation[parts["queues"]][:2] > 0).tolist() == [False, True]


def test_fresh_traffic_changes_only_the_traffic_and_follows_the_seed(recorded):
    env = gym.make(ID, recording=recorded, fresh_traffic=True)
    first, again, other = (infos(env, [Action("fmcw")] * 4, seed=seed)[-1] for seed in (1, 1, 2))
    assert first["queued_bits"] == again["queued_bits"] != other["queued_bits"]
    assert first["track_error_m"] == other["track_error_m"]


def test_a_description_remakes_its_env_and_keeps_its_services(small, recorded, assert_same_play):
    env = gym.make(ID, config=small, actions="box", awake_w=0, switch_cost=0).unwrapped
    description = pickle.loads(pickle.dumps(env.description))
    assert_same_play(env, description.make(), 7)
    assert_same_play(env, description.make(recording=recorded), 7)
    assert description.make(recording=recorded, max_episode_steps=3).description.episode_steps == 3


def test_an_env_can_be_copied_mid_episode(small, assert_identical):
    env = gym.make(ID, config=small)
    infos(env, [Action("fmcw")] * 2, seed=0)
    twin = pickle.loads(pickle.dumps(env))
    for action in ([0, 0, 0], [1, 2, 1]):
        assert_identical(env.step(action), twin.step(action))


def test_what_needs_a_new_simulation_is_refused(recorded, recording):
    for change in ({"num_users": 5}, {"power_levels_db": (0,)}):
        with pytest.raises(ValueError, match=f"{next(iter(change))}.*new simulation"):
            gym.make(ID, recording=recorded, **change)
    with pytest.raises(ValueError, match="ControlRecording"):
        gym.make(ID, recording=recording)
    with pytest.raises(ValueError, match=ID):
        gym.make("ISACWaveformReplay-v0", recording=recorded)


def test_a_config_overrides_only_what_it_changes_and_a_resolved_one_is_kept():
    config = control_config(Config(num_users=4, control=Control(awake_w=1)), "highway")
    assert (config.num_users, config.array_elements, config.targets) == (4, 8, ("vehicle",))
    assert (config.control.awake_w, config.control.required_error_m) == (1, 10)
    assert control_config(config) == config


@pytest.mark.parametrize("preset", CONTROL_PRESETS)
def test_each_preset_serves_users_of_every_class(preset):
    env = gym.make(ID, preset=preset, supply_w=100, waveforms=("ofdm", "fmcw"))
    z = [
        0.34,
        0.33,
        0.33,
        *np.mean(list(vars(env.unwrapped.config.ranges).values()), axis=1)[[0, 1, 4, 2, 3]],
    ]
    played = infos(env, [Action("ofdm"), Action("fmcw")] * 25, seed=0, options={"scenario": z})
    assert sum(info["vector_reward"] for info in played).all()


def test_people_walk_while_traffic_drives_and_calls_last():
    env = gym.make(ID, render_mode="ansi").unwrapped
    env.reset(seed=0)
    before = env._radio.view()
    infos(env, [SLEEP] * 10, seed=0)
    after = env._radio.view()
    speeds = np.linalg.norm(after.velocities_mps, axis=1)
    assert speeds[::3].max() < 2.5 < min(speeds[1::3].min(), speeds[2::3].min())
    assert speeds.mean() == pytest.approx(after.scenario[-1])
    assert (before.classes == after.classes).mean() > 0.8


def test_a_recording_resumes_and_survives_its_file(small, recorded, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_STEPS", 48)
    made = episode_dataset(4, 5, small, directory=tmp_path, workers=1)
    assert same_radio(made, recorded)
    assert len(list(tmp_path.iterdir())) == 2
    monkeypatch.setattr(shards, "record_control", None)
    cheaper = small.replace(control={"awake_w": 0})
    again = episode_dataset(2, 5, cheaper, directory=tmp_path, workers=1)
    assert same_radio(again, recorded.select(slice(2)))
    assert again.config == cheaper


@pytest.mark.filterwarnings("ignore:.*simulator version")
def test_a_stored_file_of_version_1_opens_whole():
    path = Path(__file__).parents[1] / "stored" / "control-episodes.parquet"
    stored, table = isac_gym.load_recording(path), pq.read_table(path).to_pydict()
    assert stored.rates_bps[1, 0].ravel().tolist() == table["rates_bps"][3]
    assert stored.echoes["range_m"].tolist() == [x for row in table["echo_range_m"] for x in row]
    (info,) = infos(gym.make(ID, recording=stored), [Action("ofdm")])
    assert info["spent_j"] == pytest.approx(0.1 * (6.5 + table["transmit_w"][0][0]))


def test_a_damaged_file_is_refused(recorded, tmp_path):
    save_recording(recorded, path := tmp_path / "control.parquet")
    table = pq.read_table(path)
    for damaged in (table.slice(1), table.drop_columns("rates_bps")):
        pq.write_table(damaged, path)
        with pytest.raises(ValueError, match="damaged"):
            isac_gym.load_recording(path)


def test_the_command_records_and_repeats(recorded, tmp_path):
    (settings := tmp_path / "my.toml").write_text(
        'num_users = 6\nepisode_steps = 6\nwaveforms = ["ofdm", "fmcw"]\n'
        "[control]\nsensing_shares = [0.5, 0.9]"
    )

    def run(out, *words):
        return CliRunner().invoke(
            app, ["dataset", "--workers=1", f"--out={tmp_path / out}", *words]
        )

    words = f"--env={ID}", f"--config={settings}", "--seed=5"
    assert "--episodes" in run("a.parquet", *words).stderr
    assert ".parquet" in run("a.csv", *words, "--episodes=1").stderr
    run("a.parquet", *words, "--episodes=2")
    run("b.parquet", f"--config={tmp_path / 'a.parquet.run.toml'}")
    run("c.parquet", f"--from={tmp_path / 'a.parquet'}")
    for name in "abc":
        stored = gym.make(ID, recording=tmp_path / f"{name}.parquet").unwrapped.recording
        assert same_radio(stored, recorded.select([0, 1]))
        assert stored.config == recorded.config


def test_pictures_and_text_follow_the_episode(small):
    env = gym.make(ID, config=small, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    infos(env, [Action("fmcw")] * 4, seed=0)
    assert first.shape == env.render().shape == (704, 1120, 3)
    assert not np.array_equal(first, env.render())
    env.reset(seed=0)
    assert np.array_equal(first, env.render())
    env.unwrapped.render_mode = "ansi"
    env.step(Action("fmcw", -6))
    assert "fmcw, -6 dB, share 0.5" in env.render()
