import pandas as pd
import pytest

from isac_gym.experiments.comparison.control_tables import standing
from isac_gym.experiments.comparison.results import Results


@pytest.mark.parametrize(
    ("high", "expected"), [(0.01, "ties with rival for the lead"), (-0.01, "leads")]
)
@pytest.mark.parametrize("ranked_by", ["utility_gain", "feasible_utility_gain"])
def test_the_leader_ties_when_the_gain_that_ranks_it_may_be_zero(high, expected, ranked_by):
    agents = ["oracle", "best", "rival"]
    gains = {"utility_gain_low": -0.03, "utility_gain_high": -high}
    gains |= {ranked_by: -0.02, f"{ranked_by}_low": -0.03, f"{ranked_by}_high": high}
    results = Results(
        **dict.fromkeys(("results", "curves", "curves_per_seed", "per_episode")),
        summary=pd.DataFrame({"agent": agents, "family": ["oracle", "rule", "rl"]}),
        differences=pd.DataFrame({"agent": agents, "budget": 100, "reference": "best", **gains}),
    )
    assert standing(results, "best") == expected


@pytest.mark.parametrize(("fixed_high", "tied"), [(-0.01, []), (0.01, ["fixed", "erratic"])])
def test_an_erratic_agent_below_a_beaten_fixed_action_does_not_tie_for_the_lead(fixed_high, tied):
    agents = ["best", "fixed", "erratic"]
    gains = {"utility_gain_low": [0, -0.03, -0.6], "utility_gain_high": [0, fixed_high, 0.01]}
    results = Results(
        **dict.fromkeys(("results", "curves", "curves_per_seed", "per_episode")),
        summary=pd.DataFrame({"agent": agents, "family": ["rule", "fixed", "supervised"]}),
        differences=pd.DataFrame({"agent": agents, "budget": 100, "reference": "best", **gains}),
    )
    assert results.tied_with("best", "utility_gain") == tied
