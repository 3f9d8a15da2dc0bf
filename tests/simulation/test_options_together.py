"""NR's numerology, code, detector and amplifier, all at once, through each interface."""

import gymnasium as gym
import numpy as np

import isac_gym

NR = {"subcarrier_spacing_hz": 120e3, "coding": "ldpc", "equalizer": "ep", "amplifier": "rapp"}
CELL = NR | {"num_users": 3, "waveforms": "otfs", "ranges": {"bandwidth_hz": (20e6, 20e6)}}
Z = (0, 1, 0, 25, 30e-9, 100, 20e6, 3)


def test_a_coded_link_falls_from_all_lost_to_none():
    link = isac_gym.measure_link("otfs", 16, [4, 16], "awgn", csi="pilots", frames=8, **NR)
    assert link.bler.tolist() == [1, 0]
    assert link.goodput_bps_per_hz[0] == 0 < link.goodput_bps_per_hz[1]


def test_the_signals_are_those_of_the_simulated_link():
    links = isac_gym.simulate(Z, config=CELL).links
    user = int(links["spectral_efficiency"][0].argmax())
    seen = isac_gym.signals(Z, "otfs", config=CELL, user=user)
    assert links["bler"][0, user] == 0
    assert len(np.unique(seen.symbols.round(3))) == 2 ** links["bits_per_symbol"][0, user]
    assert np.mean(np.abs(seen.equalised - seen.symbols) ** 2) < 0.1


def test_the_control_environment_delivers_data():
    env = gym.make("ISACControl-v0", config=CELL, supply_w=100)
    env.reset(seed=0)
    action = isac_gym.Action("otfs", power_db=0, sensing_share=0.5)
    infos = [env.step(action)[-1] for _ in range(5)]
    assert sum(info["delivered_bits"] for info in infos) > 0
