"""Whatever `Scenario` and `Config` accept must simulate."""

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import isac_gym
from isac_gym import Config, Grid, Scenario
from isac_gym.config.config import _CHOICES, _NUMBERS, BUILT_IN_WAVEFORMS, TARGETS
from isac_gym.config.presets import PRESETS
from isac_gym.config.ranges import _LIMITS as RANGE_LIMITS
from isac_gym.config.serial import resolve_config
from isac_gym.scenario import FIELDS, LIMITS
from isac_gym.simulation import episode_seeds, record_episodes


def numbers(low, high, _unit=""):
    """The ends, and every decade between them."""
    decades = st.floats(-9, 0).map(lambda power: min(low + (high - low) * 10**power, high))
    return st.sampled_from([low, high]) | st.floats(low, high) | decades


@st.composite
def scenarios(draw):
    shares = np.array(draw(st.tuples(*[numbers(0, 1)] * 3).filter(any)))
    return Scenario(*shares / shares.sum(), *(draw(numbers(*LIMITS[f])) for f in FIELDS[3:]))


@st.composite
def grids(draw):
    # Counts stop short of their limits, where one case takes minutes.
    samples, blocks = draw(st.sampled_from([16, 32, 64, 128, 256])), draw(st.integers(2, 16))
    occupied, cp = 2 * draw(st.integers(4, samples // 2)), draw(st.integers(0, samples))
    return Grid(samples, occupied, blocks, cp, draw(st.integers(1, blocks // 2)))


#: Each combination of these is compiled on its own, so a few cover every choice between them.
COMPILED = [
    dict(zip(("csi", "equalizer", "amplifier", "coding"), choices, strict=True))
    for choices in (
        ("pilots", "one-tap", "ideal", "none"),
        ("perfect", "lmmse", "ideal", "none"),
        ("pilots", "one-tap", "ideal", "ldpc"),
        ("pilots", "ep", "rapp", "none"),
    )
]
OTHERS = st.fixed_dictionaries(
    {
        "waveforms": st.just(BUILT_IN_WAVEFORMS),
        "num_users": st.integers(1, 8),
        "episode_steps": st.just(2),
        "frames_per_step": st.integers(1, 2),
        "array_elements": st.sampled_from([1, 1, 2, 3, 8]),
        "radar_pulses": st.integers(8, 64),
        "targets": st.lists(st.sampled_from(TARGETS), min_size=1, unique=True),
        "grid": grids(),
        "ranges": st.fixed_dictionaries(
            {k: st.tuples(*[numbers(*limit)] * 2).map(sorted) for k, limit in RANGE_LIMITS.items()}
        ),
        "cancel_clutter": st.booleans(),
        "detection": st.booleans(),
        **{name: numbers(*limits) for name, limits in _NUMBERS.items()},
        **{
            name: st.sampled_from(choices)
            for name, choices in _CHOICES.items()
            if name not in COMPILED[0]
        },
    }
)
SETTINGS = st.builds(dict.__or__, OTHERS, st.sampled_from(COMPILED))
STILL = Scenario(0, 1, 0, 20, 0, 0, 20e6, 0)
SMALLEST = Grid(samples=16, occupied=8, blocks=2, cp=0, pilots=1)
seeded = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])


def affordable(config, bandwidth_hz):
    """The radar's cost grows with radius times bandwidth, so the two do not peak together."""
    radius_m = min(config.cell_radius_m, 4e10 / bandwidth_hz)
    density = min(config.clutter_per_km2, 3e7 / radius_m**2)
    return config.replace(cell_radius_m=radius_m, clutter_per_km2=density)


def assert_sound(objectives, pareto, metrics):
    assert np.isfinite(metrics).all()
    assert ((objectives >= 0) & (objectives <= 1)).all()
    assert pareto.any(axis=-1).all()


def test_every_compiled_choice_is_tried():
    for name in COMPILED[0]:
        assert {each[name] for each in COMPILED} == set(_CHOICES[name])


@settings(seeded, max_examples=150)
@given(scenarios(), SETTINGS, st.integers(0, 2**64 - 1))
@example(STILL, {"num_users": 1}, 0)
@example(Scenario(1, 0, 0, -30, 5e-6, 5e4, 2e9, 200), {"num_users": 1}, 0)
@example(Scenario(0, 0, 1, 60, 0, 5e4, 1e5, 0), {"num_users": 1, "detection": True}, 0)
@example(STILL, {"grid": Grid(pilots=0), "csi": "perfect", "waveforms": BUILT_IN_WAVEFORMS}, 0)
@example(STILL, {"grid": SMALLEST, "waveforms": BUILT_IN_WAVEFORMS}, 0)
@example(STILL, {"grid": Grid(512, 512, 2, 0, 1), "num_users": 1}, 0)
@example(STILL, {"grid": Grid(16, 16, 64, 16, 32), "num_users": 1}, 0)
def test_any_scenario_under_any_config(scenario, fields, seed):
    config = affordable(Config(**fields), scenario.bandwidth_hz)
    outcome = isac_gym.simulate(scenario, seed=seed, config=config)
    assert_sound(outcome.objectives, outcome.pareto, list(outcome.metrics.values()))


@settings(seeded, max_examples=40)
@given(SETTINGS, st.integers(0, 2**32))
def test_any_config_plays_an_episode_of_valid_scenarios(fields, seed):
    config = affordable(Config(**fields), fields["ranges"]["bandwidth_hz"][1])
    recording = record_episodes(episode_seeds(seed, 1), config)
    assert_sound(recording.objectives, recording.pareto, recording.metrics)
    for row in recording.scenarios[0]:
        Scenario(*row)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_serves_most_users_within_its_ranges(preset):
    config = resolve_config(None, preset, episode_steps=2)
    recording = record_episodes(episode_seeds(0, 10), config)
    assert_sound(recording.objectives, recording.pareto, recording.metrics)
    outage = recording.metrics[..., config.metric_names.index("outage")]
    assert outage.min(axis=-1).mean() < 0.25
    low, high = config.ranges.bandwidth_hz
    bandwidth_hz = recording.scenarios[..., FIELDS.index("bandwidth_hz")]
    assert ((bandwidth_hz > 0.999 * low) & (bandwidth_hz < 1.001 * high)).all()
