"""What the standings say, in sentences."""

from collections.abc import Sequence

from isac_gym.evaluation.statistics import ConfidenceInterval
from isac_gym.experiments.suite.scoring import SOLVED, Standing

_FAMILIES = {
    "supervised": "a supervised selector",
    "bandit": "a bandit",
    "rl": "reinforcement learning",
}


def bracketed(value: ConfidenceInterval, form: str = "z.2f") -> str:
    return f"{value.mean:{form}} [{value.low:{form}}, {value.high:{form}}]"


def advice(standings: Sequence[Standing]) -> list[str]:
    """A sentence for each of the three families: when to use it."""
    return [_family_advice(family, standings) for family in _FAMILIES]


def exceptions(standings: Sequence[Standing]) -> list[str]:
    """A sentence for each task that none of the three families leads."""
    sentences = []
    for standing in standings:
        when, leaders = standing.task.when, standing.leaders
        if not leaders:
            sentences.append(f"When {when}, no agent clearly beats the best fixed action.")
        elif not _leading_families(standing) & _FAMILIES.keys():
            sentences.append(f"When {when}, the lead goes to {_listed(leaders, 'and')}.")
    return sentences


def verdict(standing: Standing) -> str:
    """Who leads, and whether that solves the task."""
    if not standing.scores:
        return "This task is solved by a fixed action, which equals the oracle, so it has no score."
    if not standing.leaders:
        return "No agent clearly beats the best fixed action."
    best, *tied = standing.leaders
    text = f"{best} scores {bracketed(standing.scores[best])}, and "
    text += f"ties with {_listed(tied, 'and')}." if tied else "leads alone."
    if solvers := [name for name in standing.contenders if standing.scores[name].low >= SOLVED]:
        text += f" This task is solved: {solvers[0]} is surely above {SOLVED:g}."
    return text


def reference_verdict(standing: Standing) -> str:
    """Whether the reference shows that the task's difficulty is real."""
    reference = standing.task.reference
    if reference is None or not standing.scores:
        return "The task has no reference."
    ahead = standing.eased if reference.eased else standing.entries.get(reference.ahead)
    behind = standing.entries.get(reference.behind)
    if ahead is None or behind is None:
        return "An agent of the reference has no score, so the difficulty is not shown."
    lead, first = standing.lead(ahead, behind), f"{reference.ahead} {reference.how}".strip()
    relation, meaning = "ties with", "so this run does not show that the difficulty is real"
    if lead.low > 0:
        relation, meaning = "beats", "so the difficulty is real"
    elif lead.high < 0:
        relation = "loses to"
    elif reference.eased and lead.high < 1 - SOLVED:
        meaning = "so the difficulty costs little, and in that sense the task is solved"
    second = "its own score here" if reference.ahead == reference.behind else reference.behind
    difference = f"The difference in score is {bracketed(lead, '+z.3f')}"
    return f"Reference: {first} {relation} {second}. {difference}, {meaning}."


def _leading_families(standing: Standing) -> set[str]:
    return {standing.entries[name].family for name in standing.leaders}


def _family_advice(family: str, standings: Sequence[Standing]) -> str:
    name = _FAMILIES[family]
    alone = [each.task.when for each in standings if _leading_families(each) == {family}]
    tied = [each.task.when for each in standings if _leading_families(each) > {family}]
    ties = f"ties for the lead when {_listed(tied, 'and')}" if tied else ""
    if alone:
        return f"Use {name} when {_listed(alone, 'or')}{'; it ' * bool(ties)}{ties}."
    if tied:
        return f"{name.capitalize()} never leads alone, but {ties}."
    shortfalls = [
        (each.scores[each.contenders[0]].mean - each.scores[agent].mean, each.task.when)
        for each in standings
        for agent in each.contenders
        if each.entries[agent].family == family
    ]
    if not shortfalls:
        return f"This run has no score for {name}."
    return f"{name.capitalize()} leads on no task, and comes closest when {min(shortfalls)[1]}."


def _listed(items: Sequence[str], last: str) -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final
