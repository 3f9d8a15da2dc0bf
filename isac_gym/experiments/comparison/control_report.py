"""What the report of a comparison on the control env says."""

import numpy as np

from isac_gym.envs.control.planning import Rehearsal
from isac_gym.evaluation.control_episodes import ControlEpisodes
from isac_gym.evaluation.tuning import MAX_TRIALS
from isac_gym.experiments.comparison import control_tables, report, tables
from isac_gym.experiments.comparison.plan import BEST_FIXED, ORACLE, RULE, Plan
from isac_gym.experiments.comparison.results import Results, leader
from isac_gym.experiments.comparison.runs import Run
from isac_gym.experiments.comparison.splits import Splits
from isac_gym.viz.control_timeline import control_timeline
from isac_gym.viz.report import Section

TITLE = "Comparison of base station control policies"


def sections(plan: Plan, splits: Splits, runs: list[Run], results: Results) -> list[Section]:
    return [
        _leaderboard(plan, splits, results),
        Section(
            "What planning adds",
            [
                "The gain in users served, in percentage points, paired by seed and episode. A "
                "difference is clear where its interval excludes zero. A one-step learner is a "
                "bandit, or an RL agent at discount 0. The best of them is picked on the held-out "
                "episodes, which flatters it a little, and so is the RL agent of the first lines.",
                control_tables.gains(results),
            ],
        ),
        *report.learning(results),
        Section(
            "Traffic, tracks and energy",
            [
                "A dropped bit counts at its whole delay budget, and a target with no track at "
                "five times the required error. Power is the mean draw above sleep.",
                control_tables.services(results),
                "The three classes add up to the share of all users served. An unpaid interval "
                "is one in which the store could not pay for the action, so that nothing was sent.",
                control_tables.behaviour(results),
            ],
        ),
        _episode(plan, splits, runs, results),
    ]


def _leaderboard(plan: Plan, splits: Splits, results: Results) -> Section:
    summary = results.summary.set_index("agent")
    best = leader(results.families)
    episodes, steps = splits.held_out.observations.shape[:2]
    recorded = len(splits.training[plan.seed].observations)
    caveats = " A step that breaks a constraint earns nothing in regret, rank and gains."
    caveats *= "violation_rate" in summary
    if plan.wrappers:
        caveats += " Behind wrappers, the column of users served holds their reward."
    return Section(
        "Leaderboard",
        [
            " ".join(
                [
                    f"{best} {control_tables.standing(results, best)}, and serves "
                    f"{summary.utility[best]:.1%} of users. The hindsight plan serves "
                    f"{summary.utility[ORACLE]:.1%}.",
                    *control_tables.headline_gains(results),
                ]
            ),
            report.headline(results),
            f"Each agent was trained with {plan.seeds} seed{'s' * (plan.seeds > 1)} and at most "
            f"{plan.steps:,} simulator calls, on {recorded} recorded episodes replayed with fresh "
            f"traffic. All were scored on the same {episodes} held-out episodes of {steps} steps. "
            "Brackets and bands are 95% bootstrap intervals over seeds and episodes.",
            "The oracle is a plan found by beam search, knowing every packet and echo to come. It "
            "can be achieved and is not a bound. Regret is the share of its service that is lost."
            f"{caveats} The supervised agents choose the waveform from z. Their power, share and "
            f"pace, and the settings of {BEST_FIXED} and {RULE}, are tuned on validation episodes: "
            f"at most {MAX_TRIALS} trials each, which are not counted as simulator calls.",
            control_tables.leaderboard(results),
            *tables.notes(results),
        ],
    )


def _episode(plan: Plan, splits: Splits, runs: list[Run], results: Results) -> Section:
    held_out = splits.held_out
    assert isinstance(held_out, ControlEpisodes)
    episode = int(np.argsort(held_out.optimum[1][:, 0])[len(held_out.observations) // 2])
    first = {run.agent: run.actions[-1][episode] for run in runs if run.seed == plan.seed}
    rehearsal, played = Rehearsal(held_out.description, episode), {}
    for agent in results.summary.drop_duplicates("family").agent:
        reports = rehearsal.play(rehearsal.start(), first[agent])
        waveforms = rehearsal.episode.waveforms[np.array(first[agent]) - 1]
        played[agent] = waveforms, reports
    text = (
        f"Held-out episode {episode}, in which the plan's service is at its median, under the best "
        f"of each family (seed {plan.seed}). White intervals are slept through."
    )
    return Section("An episode", [text, control_timeline(played, plan.config.waveform_names)])
