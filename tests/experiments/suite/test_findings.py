"""Scores, ties and sentences, from standings whose truth is known."""

import numpy as np
import pytest

from isac_gym import Reference, Task
from isac_gym.experiments.suite import findings
from isac_gym.experiments.suite.scoring import Entry, Standing, hypervolume

FAMILIES = {"s": "supervised", "b": "bandit", "r": "rl", "mine": "custom"}


def standing(when, seed=0, noise=0.01, **scores):
    """The oracle's lead over the fixed action varies by episode, and agents earn a share of it."""
    rng = np.random.default_rng(seed)
    fixed, gap = rng.uniform(0.3, 0.6, (1, 60)), rng.exponential(0.03, (1, 60))
    entries = {"fixed": Entry("fixed", fixed, {}), "oracle": Entry("oracle", fixed + gap, {})}
    for name, score in scores.items():
        errors = noise * rng.standard_normal(60)
        errors -= (noise < 0.1) * (errors * gap).sum() / gap.sum()
        entries[name] = Entry(FAMILIES[name], fixed + gap * (score + errors), {})
    task = Task(name="t", when=when, reference=Reference("b", "s"))
    return Standing(task, entries, ["fixed"], None, {}, {})


def test_the_sentences_follow_the_results():
    standings = [
        standing("A", s=0.5, b=0.9, r=0.2),
        standing("B", s=0.8, b=0.8, r=0.7),
        standing("C", s=0.1, b=0.3, r=0.1, mine=0.9),
        standing("D", s=-1, b=-0.5),
    ]
    assert findings.advice(standings) == [
        "A supervised selector never leads alone, but ties for the lead when B.",
        "Use a bandit when A; it ties for the lead when B.",
        "Reinforcement learning leads on no task, and comes closest when B.",
    ]
    assert findings.exceptions(standings) == [
        "When C, the lead goes to mine.",
        "When D, no agent clearly beats the best fixed action.",
    ]


@pytest.mark.parametrize(("score", "word"), [(0.9, "beats"), (0.5, "ties"), (0.2, "loses")])
def test_a_reference_shows_a_difficulty_only_by_a_clear_lead(score, word):
    text = findings.reference_verdict(standing("A", s=0.5, b=score))
    assert f"b {word}" in text
    assert ("so the difficulty is real" in text) == (word == "beats")


def test_an_uncertain_rival_ties_with_the_leader():
    found = standing("A", b=0.5)
    found.entries["s"] = standing("A", noise=3.0, s=0.0).entries["s"]
    gap = found.entries["oracle"].measure - found.entries["fixed"].measure
    offset = found.lead(found.entries["s"], found.entries["fixed"]).mean
    found.entries["s"].measure[:] += gap * (0.4 - offset)
    assert found.scores["s"].low < 0
    assert found.leaders == ["b", "s"]


def test_a_solved_task_is_called_solved():
    assert "solved" in findings.verdict(standing("A", b=0.98))
    assert "solved" not in findings.verdict(standing("A", b=0.9))
    trivial = standing("A")
    trivial.entries["oracle"] = trivial.entries["fixed"]
    assert "solved by a fixed action" in findings.verdict(trivial)


def test_intervals_cover_the_true_score():
    scores = [standing("A", seed, noise=0.3, b=0.7).scores["b"] for seed in range(100)]
    assert 88 <= sum(score.low <= 0.7 <= score.high for score in scores) <= 99


def test_hypervolume_is_that_of_the_union_of_boxes():
    points = np.array([[2.0, 1, 1], [1, 3, 1], [1, 1, 0.5], [0, 9, 9]])
    assert hypervolume(points) == pytest.approx(2 + 3 - 1)
