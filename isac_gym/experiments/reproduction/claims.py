"""Each qualitative claim of section VI, put to a stated test on our simulation.

A region is where a waveform is in the top two of the paper's model, as in the paper's maps.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from isac_gym.experiments.reproduction.regimes import QUANTILES, VARIED, Regime, learned_top_two
from isac_gym.experiments.reproduction.study import Study
from isac_gym.experiments.reproduction.tables import PAPER_TABLE
from isac_gym.viz.demand import area_share

#: The claim, the test that we hold it to, our figures, and whether they pass (each of its parts).
Claim = tuple[str, str, str, bool | list[bool]]
#: A region has grown or shrunk once its share of the triangle has moved by this much.
_MOVED = 0.05
_NAMED_WAVEFORMS = {"ofdm", "otfs", "fmcw", "sc"}


def claims_table(study: Study, table: pd.DataFrame, regimes: Mapping[str, Regime]) -> pd.DataFrame:
    """Claims about particular waveforms are left out unless those waveforms are candidates."""
    names = study.dataset.config.waveform_names
    inclusion = pd.Series(study.dataset.pareto.mean(axis=(0, 1)), names)
    summaries = {name: regime.summary() for name, regime in regimes.items()}
    claims = [
        *_about_sets(study, inclusion),
        *_about_models(table.set_index("model").loc[list(PAPER_TABLE)]),
        *_about_maps(study, regimes, summaries),
        *(_about_waveforms(inclusion, summaries) if set(names) >= _NAMED_WAVEFORMS else ()),
    ]
    rows = [(*claim[:3], _verdict(claim[3])) for claim in claims]
    return pd.DataFrame(rows, columns=["claim", "test", "ours", "agrees"])


def _about_sets(study: Study, inclusion: pd.Series) -> Iterator[Claim]:
    sizes = study.dataset.pareto.sum(axis=-1)
    yield (
        "Several waveforms coexist: mean set size 2.65, median 3",
        "mean within 0.5, same median",
        f"mean {sizes.mean():.2f}, median {np.median(sizes):g}",
        abs(sizes.mean() - 2.65) <= 0.5 and np.median(sizes) == 3,
    )
    share = np.isin(sizes, (3, 4)).mean()
    yield "Sets of three or four are frequent", "25% of scenarios", f"{share:.0%}", share >= 0.25
    yield (
        "Every waveform is in some sets",
        "each in 1% of scenarios",
        _listed(inclusion, ".1%"),
        inclusion.min() >= 0.01,
    )
    yield _balanced(inclusion)


def _about_models(models: pd.DataFrame) -> Iterator[Claim]:
    yield (
        "Gradient boosting has the best micro-F1 and exact match",
        "best of the paper's three in both",
        f"micro-F1: {_listed(models.micro_f1, '.3f')}; exact: {_listed(models.exact_match, '.3f')}",
        models.micro_f1.idxmax() == models.exact_match.idxmax() == "gradient_boosting",
    )
    yield (
        "Top-1 inclusion exceeds 96% for all models",
        "as stated",
        _listed(models.top1_inclusion, ".1%"),
        models.top1_inclusion.min() > 0.96,
    )


def _about_maps(
    study: Study, regimes: Mapping[str, Regime], summaries: Mapping[str, pd.DataFrame]
) -> Iterator[Claim]:
    regions = {name: each.learned_top_two_share for name, each in summaries.items()}
    for parameter, words in (("doppler", "Doppler"), ("delay_spread", "delay spread")):
        at_low, at_high = (_effective_number(regions[f"{end}_{parameter}"]) for end in QUANTILES)
        yield (
            f"More waveforms are viable at low {words} than at high",
            "the effective number is higher by 0.1",
            f"{at_low:.2f} against {at_high:.2f}",
            at_low - at_high >= 0.1,
        )
    low, high = summaries["low_bandwidth"], summaries["high_bandwidth"]
    yield (
        "Bandwidth improves sensing resolution and throughput",
        "for every waveform",
        f"range resolution {_change(low.range_resolution_m, high.range_resolution_m, '.1f')} m; "
        f"throughput {_change(low.throughput_bps / 1e6, high.throughput_bps / 1e6, '.0f')} Mbit/s",
        (high.range_resolution_m < low.range_resolution_m).all()
        and (high.throughput_bps > low.throughput_bps).all(),
    )
    growth = regions["high_bandwidth"] - regions["low_bandwidth"]
    yield (
        "A wide band expands the regions of several waveforms",
        "two regions grow by 5 points",
        _listed(100 * growth, "+.0f"),
        (growth >= _MOVED).sum() >= 2,
    )
    low, high = summaries["low_delay_spread"], summaries["high_delay_spread"]
    yield (
        "Delay spread alters communication reliability",
        "mean BER rises by a tenth",
        _change(low.ber, high.ber, ".3f"),
        high.ber.mean() >= 1.1 * low.ber.mean(),
    )
    yield (
        "Delay spread alters sensing ambiguity",
        "a sidelobe level moves by 1 dB",
        _listed(high.sidelobe_db - low.sidelobe_db, "+.1f") + " dB",
        (high.sidelobe_db - low.sidelobe_db).abs().max() >= 1,
    )
    low, high = summaries["low_snr"], summaries["high_snr"]
    efficient = high.spectral_efficiency.idxmax()
    yield _grows("High SNR favours the most spectrally efficient waveform", efficient, low, high)
    changed = pd.Series(
        {
            p: area_share((regimes[f"low_{p}"].learned != regimes[f"high_{p}"].learned).any(axis=1))
            for p in VARIED
        }
    )
    yield (
        "Doppler, delay spread, bandwidth and SNR each move the regions",
        "the top two change over 10% of the triangle",
        _listed(changed, ".0%"),
        list(changed >= 0.1),
    )
    in_set = pd.Series(
        {
            name: np.mean([r.inclusion[learned_top_two(each, r.points)] for r in regimes.values()])
            for name, each in study.selectors.items()
        }
    )
    attainable = np.mean([regime.inclusion[regime.top_two] for regime in regimes.values()])
    yield (
        "The learned maps reflect real structure",
        "a model's top two are in the set as often as the simulator's, within 5 points",
        f"{_listed(in_set, '.1%')}, simulator {attainable:.1%}",
        in_set.min() >= attainable - 0.05,
    )


def _about_waveforms(
    inclusion: pd.Series, summaries: Mapping[str, pd.DataFrame]
) -> Iterator[Claim]:
    leaders = inclusion.nlargest(2)
    yield (
        "OTFS and single-carrier are in the set most often",
        "as stated",
        _listed(leaders, ".1%"),
        [name in leaders for name in ("otfs", "sc")],
    )
    low, high = summaries["low_doppler"], summaries["high_doppler"]
    yield _grows("High Doppler favours the Doppler-robust waveform", "otfs", low, high)
    low, high = summaries["low_bandwidth"], summaries["high_bandwidth"]
    yield _grows("A wide band favours the sensing-oriented waveform", "fmcw", low, high)
    low, high = summaries["low_delay_spread"], summaries["high_delay_spread"]
    lost = (1 - high.spectral_efficiency / low.spectral_efficiency)[["ofdm", "sc"]]
    yield (
        "Delay spread affects multicarrier and single-carrier differently",
        "their losses of spectral efficiency differ by 5 points",
        _listed(lost, ".0%"),
        abs(lost.ofdm - lost.sc) >= 0.05,
    )


def _balanced(inclusion: pd.Series) -> Claim:
    # The mean imbalance ratio and its usual limit are Charte et al.'s (Neurocomputing 163, 2015).
    ratio = (inclusion.max() / inclusion).mean()
    return (
        "The labels are balanced",
        "the commonest is at most 1.5 times as frequent as each label, on average",
        f"{ratio:.1f} times",
        ratio <= 1.5,
    )


def _effective_number(shares: pd.Series) -> float:
    """How many equal regions would share the triangle as evenly: 2 if one pair holds all of it."""
    return float(shares.sum() ** 2 / (shares**2).sum())


def _grows(claim: str, waveform: str, low: pd.DataFrame, high: pd.DataFrame) -> Claim:
    before, after = low.loc[waveform], high.loc[waveform]
    return (
        claim,
        "its region grows by 5 points",
        f"{waveform}: {before.learned_top_two_share:.0%} to {after.learned_top_two_share:.0%} "
        f"(simulator: {before.top_two_share:.0%} to {after.top_two_share:.0%})",
        after.learned_top_two_share - before.learned_top_two_share >= _MOVED,
    )


def _verdict(passes: bool | list[bool]) -> str:
    return "yes" if np.all(passes) else "partly" if np.any(passes) else "no"


def _listed(values: pd.Series, spec: str) -> str:
    return ", ".join(f"{name} {value:{spec}}" for name, value in values.items())


def _change(before: pd.Series, after: pd.Series, spec: str) -> str:
    return f"{before.mean():{spec}} to {after.mean():{spec}}"
