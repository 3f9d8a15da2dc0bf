"""What the comparison's report says."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from isac_gym.config.toml_file import RUN_OPENING
from isac_gym.evaluation.episode_set import Actions
from isac_gym.experiments.comparison import tables
from isac_gym.experiments.comparison.plan import ORACLE, Plan
from isac_gym.experiments.comparison.results import Results, leader, main_references
from isac_gym.experiments.comparison.runs import Run
from isac_gym.experiments.comparison.splits import Splits
from isac_gym.viz import leaderboard, learning_curves
from isac_gym.viz.demand import choice_maps, demand_grid
from isac_gym.viz.report import Preformatted, Section
from isac_gym.viz.timeline import timeline

TITLE = "Comparison of waveform selection policies"
_MAP_DIVISIONS = 40
#: Each point of a demand map is a vote among this share of the held-out steps.
_MAP_NEIGHBOURHOOD = 0.04
_MAP_MOST_VOTERS = 1000


def headline(results: Results) -> Figure:
    references = main_references(results.families)
    return learning_curves.headline(results.summary, results.curves, references)


def framed(body: list[Section], plan: Plan, failures: dict[str, str], record: str) -> list[Section]:
    """Any env's sections, between the failures and the settings."""
    failed = ["These agents are left out of every table.", *map(Preformatted, failures.values())]
    first = [Section("Failed agents", failed)] if failures else []
    return [*first, *body, _settings(plan, record)]


def sections(plan: Plan, splits: Splits, runs: list[Run], results: Results) -> list[Section]:
    return [
        _leaderboard(plan, splits, results),
        Section(
            "Differences",
            [
                "How far regret is below each reference's, in percentage points, paired by seed "
                "and episode. A difference is clear where this interval excludes zero, even if "
                "the leaderboard's intervals overlap. Otherwise it is a tie.",
                tables.gains(results),
            ],
        ),
        *learning(results),
        Section(
            "Objectives and costs",
            [
                "The three demand-weighted objectives add up to the utility. Outage is the share "
                "of data users below the minimum rate. Training time is on recorded episodes, so "
                "it leaves out the simulation; decision time is the median for one observation.",
                leaderboard.trade_off(results.summary),
                tables.behaviour(results),
            ],
        ),
        *_shift(splits, results),
        *_decisions(plan, splits, runs, results),
    ]


def _settings(plan: Plan, record: str) -> Section:
    text = "This is run.toml. Pass it to --config to repeat the run."
    if plan.config.holds_code or plan.wrappers or not isinstance(plan.trace, Path | None):
        text = (
            "These are the settings in run.toml. It holds only the name of a waveform, objective, "
            "wrapper or trace from Python, so --config cannot repeat this run: keep its script."
        )
        record = record.removeprefix(f"{RUN_OPENING}\n")
    return Section("Settings", [text, Preformatted(record)])


def _leaderboard(plan: Plan, splits: Splits, results: Results) -> Section:
    best = results.summary.set_index("agent").loc[leader(results.families)]
    lead = f"{best.name} has the lowest regret: it loses"
    if tied := results.tied_with(best.name):
        lead = f"{best.name} ties with {', '.join(tied)} for the lowest regret. It loses"
    episodes, steps = splits.held_out.observations.shape[:2]
    optimum = "which takes the best waveform at every step, knowing the fading and noise"
    if plan.switch_cost is not None:
        optimum = (
            "here the best sequence of waveforms in hindsight. A change of waveform costs "
            f"{100 * plan.switch_cost:g}% of the interval. cost-blind is the base-env agent that "
            "did best on validation episodes, and hysteresis is the same agent with a margin "
            "tuned on them"
        )
    if splits.held_out.costs is not None:
        optimum += (
            ". For regret, a step that breaks a constraint earns nothing, so the oracle breaks one "
            "only where that cannot be helped"
        )
    free = "" if plan.switch_cost is None else ", taken before the cost of switching"
    trace = ""
    if plan.trace is not None:
        name = plan.trace.name if isinstance(plan.trace, Path) else "a trace"
        trace = f" The episodes are rows of {name}, whose last 30% are held out."
    return Section(
        "Leaderboard",
        [
            f"{lead} {best.regret:.2%} of the oracle's utility.",
            headline(results),
            f"Each agent was trained with {plan.seeds} seed{'s' * (plan.seeds > 1)} and at most "
            f"{plan.steps:,} simulator calls: a step costs one, and a supervised label "
            f"{len(plan.config.waveforms)}. All were scored on the same {episodes} held-out "
            f"episodes of {steps} steps.{trace} Brackets and bands are 95% bootstrap intervals "
            "over seeds and episodes.",
            f"Regret is the share of utility lost against the oracle, {optimum}. Top-1 inclusion "
            f"is how often the choice is in the epsilon-Pareto set{free}. Pareto regret is the "
            "margin by which another waveform beats it in all three objectives.",
            tables.leaderboard(results),
            *tables.notes(results),
        ],
    )


def learning(results: Results) -> list[Section]:
    table = tables.regret_by_budget(results)
    if table.empty:
        return []
    figure = learning_curves.by_family(results.curves, main_references(results.families))
    text = (
        "Each point is a new agent, trained with that budget and scored on the held-out episodes."
    )
    return [Section("Regret against simulator calls", [text, figure, table])]


def _shift(splits: Splits, results: Results) -> list[Section]:
    if splits.shifted is None:
        return []
    ranges = splits.shifted.recording.config.ranges
    text = (
        "The same agents, with no more training, among faster users ({:g} to {:g} m/s) and longer "
        "delay spreads ({:g} to {:g} ns) than they were trained on."
    ).format(*ranges.speed_mps, *(1e9 * end for end in ranges.delay_spread_s))
    return [Section("Shift", [text, leaderboard.shift(results.summary), tables.shift(results)])]


def _decisions(plan: Plan, splits: Splits, runs: list[Run], results: Results) -> list[Section]:
    first = {run.agent: run for run in runs if run.seed == plan.seed}
    summary = results.summary
    adaptive = summary.agent[summary.family != "fixed"]
    actions = {agent: np.array(first[agent].actions[-1]) for agent in adaptive}
    scenarios, waveforms = splits.held_out.recording.scenarios[:, :-1], plan.config.waveform_names

    demand = np.concatenate(scenarios)[:, :3]
    voters = int(np.clip(_MAP_NEIGHBOURHOOD * len(demand), 2, _MAP_MOST_VOTERS))
    _, nearest = KDTree(demand).query(demand_grid(_MAP_DIVISIONS), voters)

    def most_chosen(chosen: Actions) -> Actions:
        return (
            np.eye(len(waveforms), dtype=bool)[chosen.ravel()[nearest]].sum(axis=1).argmax(axis=1)
        )

    maps = choice_maps({agent: most_chosen(each) for agent, each in actions.items()}, waveforms)
    episode = int(np.argmin([np.bincount(best).max() for best in actions[ORACLE]]))
    shown = {agent: each[episode] for agent, each in actions.items()}
    return [
        Section(
            "Demand maps",
            [
                f"The waveform that each policy (seed {plan.seed}) chose most often in the "
                "held-out steps nearest to each demand mix. Joint demand is the remainder.",
                maps,
            ],
        ),
        Section(
            "An episode",
            [
                f"Held-out episode {episode}, chosen because the oracle's choices vary most in it.",
                timeline(scenarios[episode], shown, waveforms),
            ],
        ),
    ]
