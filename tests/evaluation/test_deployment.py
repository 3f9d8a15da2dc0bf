import numpy as np
import pytest

from isac_gym import Config
from isac_gym.evaluation.deployment import Deployment, played_while_learning
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.training import train
from isac_gym.jobs.recordings import episode_dataset

CONFIG = Config(num_users=3, episode_steps=5)


@pytest.fixture(scope="module")
def episodes():
    changed = CONFIG.replace(cell_radius_m=400)
    return [
        EpisodeSet(episode_dataset(3, s, c, workers=1)) for s, c in enumerate([CONFIG, changed])
    ]


class Counting:
    """Plays its step's number while it learns, and 4 when asked. It resets as SB3 does."""

    def __init__(self, env, seed):
        self.env, self.rewards = env, []
        env.reset()

    def learn(self, total_timesteps):
        for _ in range(total_timesteps):
            _, reward, _, truncated, _ = self.env.step(self.choose())
            self.rewards.append(reward)
            if truncated:
                self.env.reset()

    def choose(self):
        return len(self.rewards) % 3

    def predict(self, observation, **_):
        return 4, None


class Peeking(Counting):
    def choose(self):
        return int(self.env.outcome().utilities.argmax())


def deployed(agent_class, episodes, budget):
    deployment = Deployment(episodes[0].env(), episodes[1], budget)
    trained = train(agent_class, deployment, 0, budget)
    return trained, played_while_learning(trained, deployment)


@pytest.mark.parametrize("budget", [10, 7])
def test_the_scored_actions_are_those_that_it_learnt_from(episodes, budget):
    trained, actions = deployed(Counting, episodes, budget)
    assert actions.ravel().tolist() == [step % 3 for step in range(10, 25)]
    paid = np.reshape(trained.agent.rewards[10:], (3, 5)).mean(axis=1)
    assert episodes[1].score(actions)["utility"] == pytest.approx(paid)
    assert trained.env.config == CONFIG


def test_an_agent_that_asks_for_labels_is_frozen_and_never_plays_the_answers(episodes):
    trained, actions = deployed(Peeking, episodes, 10)
    assert (actions == 4).all()
    assert len(trained.agent.rewards) == 2
