import numpy as np
import pytest

from isac_agents import LinUCB
from isac_baselines.agents import ScoreSelectorAgent
from isac_gym import Config
from isac_gym.envs.wrappers import PreferenceReward
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.jobs.recordings import episode_dataset


@pytest.fixture(scope="module")
def episodes():
    return EpisodeSet(episode_dataset(100, 0, Config(num_users=3, episode_steps=5), workers=1))


@pytest.mark.filterwarnings("ignore:.*outside its trained range")
@pytest.mark.parametrize("agent_class", [LinUCB, ScoreSelectorAgent])
def test_one_trained_agent_serves_each_preference(episodes, agent_class):
    agent = agent_class(PreferenceReward(episodes.env(), (2, 1, 1))).learn(500)
    seen = np.concatenate(episodes.observations)
    objectives = np.concatenate(episodes.recording.objectives)
    usual = agent.predict(seen, deterministic=True)[0]
    assert np.array_equal(usual, agent.predict(seen, preference=(2, 1, 1))[0])
    chosen = [agent.predict(seen, preference=weights)[0] for weights in np.eye(3)]
    earned = np.array([objectives[range(len(seen)), each].mean(axis=0) for each in chosen])
    assert earned.argmax(axis=0).tolist() == [0, 1, 2]
    assert agent.predict(seen[0], preference=(0, 1, 0))[0] == chosen[1][0]
    assert np.array_equal(usual, agent.predict(seen, deterministic=True)[0])
