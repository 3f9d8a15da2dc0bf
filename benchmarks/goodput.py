"""How far the default information rate is from real goodput.

python benchmarks/goodput.py [cells]

The last row sends each user's frame at every MCS and keeps the most that decoded,
which separates the code's own loss from that of choosing the MCS beforehand.
"""

import sys

import numpy as np
from receivers import joined, play
from timing import heading, row

from isac_gym import Config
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
    heading("Rate", "bit/s/Hz", "BLER, %", "Outage, %", "Cells won, %")
    for label, config in CONFIGS.items():
        recording, mean, _, wins = play(config, cells)
        row(
            label,
            joined(mean["spectral_efficiency"], ".2f"),
            joined(100 * mean["bler"], ".0f") if "bler" in mean else "",
            joined(100 * mean["outage"], ".0f"),
            joined(100 * wins, ".0f"),
        )
    starts = list(zip(recording.scenarios[:, 0], recording.seeds, strict=True))
    rates = [
        np.mean([best_mcs_rate(*each, k) for each in starts]) for k in range(len(config.waveforms))
    ]
    row("LDPC, the best MCS of table 1 in hindsight", joined(rates, ".2f"), "", "", "")
