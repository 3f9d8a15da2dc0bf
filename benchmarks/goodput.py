"""How far the default information rate is from real goodput, and what coding costs in time.

python benchmarks/goodput.py [cells]

The last row sends each user's frame at every MCS and keeps the most that decoded,
which separates the code's own loss from that of choosing the MCS beforehand.
"""

import sys
import time

import gymnasium as gym
import numpy as np
from receivers import SEED, joined

from isac_gym import Config
from isac_gym.experiments.datasets import scenario_dataset
from isac_gym.phy.coding.adaptation import build_coder
from isac_gym.phy.link import FRAME, serve
from isac_gym.scenario import BANDWIDTH
from isac_gym.simulation.runs import build_cell
from isac_gym.simulation.simulator import simulator_for

CONFIGS = {
    "Information rate (default)": Config(),
    "LDPC, MCS table 1": Config(coding="ldpc"),
    "LDPC, MCS table 2": Config(coding="ldpc", mcs_table=2),
}


def step_ms(config):
    """The least mean CPU time of a step, over the same episodes."""
    env, times = gym.make("ISACWaveform-v0", config=config), []
    for _ in range(4):
        start = time.process_time()
        for seed in range(10):
            env.reset(seed=seed)
            for step in range(50):
                env.step(step % env.action_space.n)
        times.append((time.process_time() - start) / 500)
    return 1e3 * min(times)


def best_mcs_rate(scenario, seed, waveform):
    config = CONFIGS["LDPC, MCS table 1"]
    scene = build_cell(scenario, seed, config).scene
    plan, snr = simulator_for(config).transceiver(scene, 0, waveform, 1.0), scene.snr[0]
    medium = scene.paths[0, 0], snr, scene.scenarios[0, BANDWIDTH], 0, scene.keys[0, 0]
    coder = build_coder(plan.transmitter, config)
    frames = np.zeros((len(coder.codes), len(snr)), FRAME)
    for number, out in enumerate(frames):
        one = coder._replace(codes=coder.codes[number : number + 1])
        serve(plan.transmitter, plan.receiver, *medium, out, one)
    best = frames["information"].max(axis=0, initial=0)[snr > 0]
    return best.mean() * plan.costs.symbols_per_sample


if __name__ == "__main__":
    cells = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print("Figures are for", " / ".join(Config.waveforms))
    print(
        "| Rate | bit/s/Hz | BLER, % | Outage, % | Cells won, % | Step, ms |",
        "|---" * 6 + "|",
        sep="\n",
    )
    for label, config in CONFIGS.items():
        recording = scenario_dataset(cells, SEED, config)
        mean = dict(zip(config.metric_names, recording.metrics[:, 0].mean(axis=0).T, strict=True))
        winners = recording.objectives[:, 0].sum(axis=-1).argmax(axis=1)
        columns = [
            joined(mean["spectral_efficiency"], ".2f"),
            joined(100 * mean["bler"], ".0f") if "bler" in mean else "",
            joined(100 * mean["outage"], ".0f"),
            joined(100 * np.bincount(winners, minlength=len(config.waveforms)) / cells, ".0f"),
            f"{step_ms(config):.2f}",
        ]
        print("|", " | ".join([label, *columns]), "|", flush=True)
    starts = list(zip(recording.scenarios[:, 0], recording.seeds, strict=True))
    rates = [
        np.mean([best_mcs_rate(*each, k) for each in starts]) for k in range(len(config.waveforms))
    ]
    print(f"| LDPC, the best MCS of table 1 in hindsight | {joined(rates, '.2f')} | | | | |")
