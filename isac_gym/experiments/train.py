"""What `isac-gym train` does: train one agent on the live simulator, save it and score it."""

from pathlib import Path

import pandas as pd

from isac_gym.checks import check_count
from isac_gym.config import Config
from isac_gym.evaluation.agent_sources import blamed_on, find_agent
from isac_gym.evaluation.episode_set import EpisodeSet, live_env
from isac_gym.evaluation.evaluate import held_out_episodes
from isac_gym.evaluation.playing import play
from isac_gym.evaluation.saved_agents import MANIFEST, agent_files, can_save, write_files
from isac_gym.evaluation.training import MAX_SEED, MAX_STEPS, train
from isac_gym.files import RUN_FILE, check_writable
from isac_gym.jobs.progress import progress_bar
from isac_gym.jobs.provenance import run_record


def train_and_save(
    agent: str,
    out: Path,
    config: Config,
    seed: int,
    steps: int,
    episodes: int,
    switch_cost: float | None,
    overwrite: bool = False,
) -> pd.Series:
    """Write the agent to the directory `out`, and return its means on held-out `episodes`."""
    check_count("steps", steps, 1, MAX_STEPS)
    check_count("seed", seed, 0, MAX_SEED)
    check_count("episodes", episodes, 1, MAX_STEPS)
    is_empty = out.is_dir() and not any(out.iterdir())
    check_writable(out, overwrite or is_empty)
    if out.exists() and not is_empty and not (out / MANIFEST).is_file():
        raise ValueError(f"{out} is not a saved agent, so it is never replaced; choose another")
    source, env = find_agent(agent), live_env(config, switch_cost)
    with blamed_on(source.name):
        agent_class = source.load()
    if not can_save(agent_class):
        raise ValueError(f"{source.name} has no save(directory) and load(directory, env)")
    with blamed_on(source.name), progress_bar("Training", steps) as report:
        trained = train(agent_class, env, seed, steps, report)
        report(trained.env.calls)
        files = agent_files(trained.agent, source, config, switch_cost)
    files[RUN_FILE] = run_record(
        "train", config, seed, agent=agent, steps=steps, episodes=episodes, switch_cost=switch_cost
    ).encode()
    write_files(out, files, overwrite or is_empty)

    held_out = EpisodeSet(held_out_episodes(episodes, seed, config, workers=1), switch_cost)
    with blamed_on(source.name):
        actions = play(trained.agent, held_out, trained.env.showing)
    return pd.DataFrame(held_out.score(actions)).mean()
