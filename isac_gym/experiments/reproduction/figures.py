"""The paper's figures, by the names of their files."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from isac_gym.experiments.reproduction.regimes import PAPERS_MODEL, Regime, learned_map
from isac_gym.experiments.reproduction.study import Study
from isac_gym.simulation import view_scenario
from isac_gym.viz.cell import draw_cell
from isac_gym.viz.demand import region_maps
from isac_gym.viz.pareto_sets import epsilon_figure, inclusion_figure, set_size_figure
from isac_gym.viz.style import new_figure
from isac_gym.viz.text import scenario_lines

#: Each regime's file name and title.
MAPS = {
    "low_doppler": ("fig5_low_doppler", "Fig. 5: low Doppler"),
    "high_doppler": ("fig6_high_doppler", "Fig. 6: high Doppler"),
    "low_delay_spread": ("fig7_low_delay_spread", "Fig. 7: low delay spread"),
    "high_delay_spread": ("fig8_high_delay_spread", "Fig. 8: high delay spread"),
    "low_bandwidth": ("fig9_low_bandwidth", "Fig. 9: narrow band"),
    "high_bandwidth": ("fig10_high_bandwidth", "Fig. 10: wide band"),
    "low_snr": ("maps_low_snr", "Low SNR"),
    "high_snr": ("maps_high_snr", "High SNR"),
}
_DATASET_FIGURES = ("fig1_cell", "fig3_set_sizes", "fig4_inclusion_ratios", "epsilon")
FIGURE_NAMES = (*_DATASET_FIGURES, *(file_name for file_name, _ in MAPS.values()))


def dataset_figures(study: Study, sweep: pd.DataFrame) -> dict[str, Figure]:
    labels = study.dataset.pareto[:, 0]
    figures = (
        _cell_figure(study),
        set_size_figure(labels),
        inclusion_figure(labels, study.dataset.config.waveform_names),
        epsilon_figure(sweep, study.dataset.config.epsilon),
    )
    return dict(zip(_DATASET_FIGURES, figures, strict=True))


def map_figures(study: Study, regimes: Mapping[str, Regime]) -> dict[str, Figure]:
    figures = {}
    for name, (file_name, title) in MAPS.items():
        regime = regimes[name]
        regions = {
            PAPERS_MODEL.replace("_", " "): regime.learned,
            "score selector": learned_map(study, "score_selector", regime.scenario),
            "simulator": regime.top_two,
        }
        figures[file_name] = region_maps(
            regions,
            study.dataset.config.waveform_names,
            f"{title}. Where each waveform is in the top two\n"
            + ", ".join(scenario_lines(regime.scenario)[1:]),
        )
    return figures


def _cell_figure(study: Study) -> Figure:
    figure = new_figure(5, 5.2)
    axes = figure.subplots()
    scenarios = study.dataset.scenarios[:, 0]
    balanced = scenarios[:, :3].min(axis=1).argmax()
    seed = int(study.dataset.seeds[balanced])
    draw_cell(axes, view_scenario(scenarios[balanced], seed, study.dataset.config))
    axes.set_title("Fig. 1: the dataset's cell of most even demand", fontsize="medium")
    figure.set_label("The base station and its users, by service class")
    return figure
