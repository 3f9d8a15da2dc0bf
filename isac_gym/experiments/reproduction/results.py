"""The tables, figures and report of a reproduction."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from isac_gym.experiments.reproduction.claims import claims_table
from isac_gym.experiments.reproduction.figures import FIGURE_NAMES, dataset_figures, map_figures
from isac_gym.experiments.reproduction.multilabel import TABLE_METRICS
from isac_gym.experiments.reproduction.regimes import Regime
from isac_gym.experiments.reproduction.study import Study
from isac_gym.experiments.reproduction.tables import (
    PAPER_TABLE,
    difference_noise,
    epsilon_sweep,
    optimistic_ceiling,
    table_one,
)
from isac_gym.files import RUN_FILE, write_csv
from isac_gym.viz.report import FIGURE_FORMATS, REPORT, Preformatted, Section, write_report
from isac_gym.viz.tables import TABLE_FILES, write_tables

RESULTS = (
    REPORT,
    *(f"{name}.csv" for name in ("table1", "epsilon", "claims", "regimes")),
    *(f"figures/{name}.{suffix}" for name in FIGURE_NAMES for suffix in FIGURE_FORMATS),
    *TABLE_FILES,
)
DIFFERENT_DATA = (
    "The paper's figures and ours rest on different data. The paper publishes no code, ranges, "
    "weights or epsilon, so a better number here does not show a better model than theirs."
)


def write_results(out: Path, study: Study, regimes: Mapping[str, Regime]) -> pd.DataFrame:
    """Write all of `RESULTS`, the report last, and return Table I."""
    table, sweep = table_one(study), epsilon_sweep(study)
    claims = claims_table(study, table, regimes)
    summaries = pd.concat(
        {name: each.summary() for name, each in regimes.items()}, names=["regime"]
    )
    frames = {"table1": table, "epsilon": sweep, "claims": claims}
    for name, frame in {**frames, "regimes": summaries.reset_index()}.items():
        # Rounded, so that the order of a sum puts no share just above 1.
        write_csv(frame.round(12), out / f"{name}.csv", overwrite=True)
    texts = {"Table I": beside_the_paper(table), "95% intervals": _intervals(table)}
    write_tables(out, "reproduce", texts)

    figures, maps = dataset_figures(study, sweep), map_figures(study, regimes)
    for name, figure in {**figures, **maps}.items():
        figure.set_gid(name)

    epsilon_figure = figures.pop("epsilon")
    verdicts = [
        f"{row.agrees.upper()}: {row.claim}. Ours: {row.ours}. Test: {row.test}."
        for row in claims.itertuples()
    ]
    sections = [
        _table_section(study, table),
        Section("The dataset", [_dataset_text(study), *figures.values()]),
        Section("Epsilon", [_epsilon_text(study), epsilon_figure, sweep]),
        Section("Demand maps", [_maps_text(study), *maps.values()]),
        Section("The paper's claims", [_CLAIMS_TEXT, *verdicts]),
        Section("Settings", [Preformatted((out / RUN_FILE).read_text(encoding="utf-8"))]),
    ]
    write_report(out / REPORT, "Reproduction of arXiv 2603.14017", sections)
    return table


def beside_the_paper(table: pd.DataFrame) -> pd.DataFrame:
    """Table I as text, with each of the paper's rows under ours."""
    rows = []
    for row in table.to_dict("records"):
        rows.append([row["model"], *(_rounded(row, metric) for metric in TABLE_METRICS)])
        if published := PAPER_TABLE.get(row["model"]):
            rows.append([f"{row['model']} (paper)", *(f"{value:.3f}" for value in published)])
    return pd.DataFrame(rows, columns=["model", *TABLE_METRICS])


def _intervals(table: pd.DataFrame) -> pd.DataFrame:
    rows = table.to_dict("records")
    ends = {
        metric: [f"{_rounded(r, metric, '_low')} to {_rounded(r, metric, '_high')}" for r in rows]
        for metric in TABLE_METRICS
    }
    return table[["model"]].assign(**ends)


def _rounded(row: Mapping[str, float], metric: str, end: str = "") -> str:
    return f"{row[metric + end]:.{4 if metric == 'regret' else 3}f}"


def _table_section(study: Study, table: pd.DataFrame) -> Section:
    optimistic = optimistic_ceiling(study)
    flattered = ", ".join(f"{metric} {_rounded(optimistic, metric)}" for metric in optimistic)
    tuned = "; ".join(
        f"{name} {key}={value}"
        for name, s in study.selectors.items()
        for key, value in s.tuned.items()
    )
    return Section(
        "Table I",
        [
            f"Measured on {study.sizes.held_out:,} test scenarios. "
            "Regret is the share of the best utility that is lost (eq. 34). The paper does not "
            "define that utility; the sum of J is our choice. A classifier chooses "
            "its most confident label, and the score selector its highest predicted utility.",
            beside_the_paper(table),
            DIFFERENT_DATA,
            "Our 95% intervals, from a bootstrap over the test scenarios:",
            _intervals(table),
            "A label depends on fading, noise and the users' layout, which z does not tell. For "
            f"the noise ceiling, each test scenario is simulated {study.sizes.repeats} more times "
            "with fresh seeds, and each metric scores the answer that is best for it over those. "
            "A finite vote falls a little short of the true ceiling, so a model can tie or just "
            f"pass it. Letting the test label vote too errs the other way, and gives {flattered}.",
            f"Chosen on the validation split: {tuned}.",
        ],
    )


def _dataset_text(study: Study) -> str:
    sizes = study.sizes
    return (
        f"{sizes.scenarios:,} independent scenarios, each simulated for every waveform: "
        f"{sizes.scenarios - 2 * sizes.held_out:,} to train, {sizes.held_out:,} to tune and "
        f"{sizes.held_out:,} to test."
    )


def _epsilon_text(study: Study) -> str:
    return (
        f"Epsilon was set to {study.dataset.config.epsilon:g} before any training. Between "
        "simulations of one scenario, the gap between two waveforms in one objective varies by "
        f"{difference_noise(study.repeats):.4f} (RMS). Below, the same simulations are rescored, "
        "and the same score selector answers without retraining."
    )


def _maps_text(study: Study) -> str:
    return (
        "A waveform is coloured where it is one of the two most likely to be in the Pareto set. "
        "Often three are all but certain. Where the probabilities agree to one decimal, the "
        "simulator and the score selector rank by utility; a classifier knows none, so its map "
        "differs there. The percentage is the share of the triangle. The simulator's row "
        f"counts {study.sizes.map_repeats} simulations at each point of a coarser grid. "
        "Each regime is the median scenario with one parameter at its 5th or 95th percentile."
    )


_CLAIMS_TEXT = (
    "Does our simulation agree with each claim of section VI? The tests are ours. The paper's maps "
    "are a trained model's, so claims about them are judged on gradient boosting's. regimes.csv "
    "also holds the simulator's shares. Disagreement is a finding about two different "
    "simulations, not a fault in either."
)
