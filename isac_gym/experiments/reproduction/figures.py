"""The paper's figures, by the names of their files."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from isac_gym.experiments.reproduction.regimes import Regime, across_demand, learned_top_two
from isac_gym.experiments.reproduction.study import Study
from isac_gym.simulation import view_scenario
from isac_gym.viz.cell import draw_cell
from isac_gym.viz.demand import region_maps
from isac_gym.viz.pareto_sets import epsilon_figure, inclusion_figure, set_size_figure
from isac_gym.viz.style import new_figure
from isac_gym.viz.text import scenario_lines

#: Each regime's file name and title.
MAPS = {
    "low_doppler": ("fig5", "Fig. 5: low Doppler"),
    "high_doppler": ("fig6", "Fig. 6: high Doppler"),
    "low_delay_spread": ("fig7", "Fig. 7: low delay spread"),
    "high_delay_spread": ("fig8", "Fig. 8: high delay spread"),
    "low_bandwidth": ("fig9", "Fig. 9: narrow band"),
    "high_bandwidth": ("fig10", "Fig. 10: wide band"),
    "low_snr": ("maps", "Low SNR"),
    "high_snr": ("maps", "High SNR"),
}
#: The paper's best model, and ours.
_MAPPED_SELECTORS = ("gradient_boosting", "score_selector")
#: A model is cheap to ask, so its maps are this much finer than the simulator's.
_FINER = 4


def dataset_figures(study: Study, sweep: pd.DataFrame) -> dict[str, Figure]:
    labels = study.dataset.pareto[:, 0]
    return {
        "fig1_cell": _cell_figure(study),
        "fig3_set_sizes": set_size_figure(labels),
        "fig4_inclusion_ratios": inclusion_figure(labels, study.dataset.config.waveform_names),
        "epsilon": epsilon_figure(sweep, study.dataset.config.epsilon),
    }


def map_figures(study: Study, regimes: Mapping[str, Regime]) -> dict[str, Figure]:
    figures = {}
    for name, (prefix, title) in MAPS.items():
        regime = regimes[name]
        points = across_demand(regime.scenario, _FINER * study.plan.map_divisions)
        regions = {
            model.replace("_", " "): learned_top_two(study.selectors[model], points)
            for model in _MAPPED_SELECTORS
        }
        figures[f"{prefix}_{name}"] = region_maps(
            {**regions, "simulator": regime.top_two},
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
