"""What `isac-gym train` does: train one agent on the live simulator, save it and score it."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import pandas as pd

from isac_gym.checks import check_count
from isac_gym.config import Config
from isac_gym.evaluation.agent_sources import AgentSource, find_agent
from isac_gym.evaluation.blame import AgentFailed, blamed_on
from isac_gym.evaluation.control_episodes import episode_set
from isac_gym.evaluation.entering import Schooling
from isac_gym.evaluation.episode_set import EpisodeSet, description_of
from isac_gym.evaluation.preflight import refuse_wrong_wrappers
from isac_gym.evaluation.reserved import (
    control_validation_episodes,
    held_out_episodes,
)
from isac_gym.evaluation.saved_agents import (
    MANIFEST,
    Files,
    agent_files,
    can_save,
    saved_files,
    write_files,
)
from isac_gym.evaluation.training import MAX_SEED, MAX_STEPS
from isac_gym.evaluation.training_log import LOG_FILE, TrainingLog, remove_log
from isac_gym.evaluation.wrapped_scores import actions_of, behind
from isac_gym.evaluation.wrapping import Wrapper, constraining
from isac_gym.files import RUN_FILE, check_writable
from isac_gym.jobs.isolation import Errand, Lost, run_alone
from isac_gym.jobs.ledger import unused_path
from isac_gym.jobs.outputs import claim_directory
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
    constraints: Sequence[str] = (),
) -> pd.Series:
    """Write the agent to the directory `out`, and return its means on held-out `episodes`."""
    check_count("steps", steps, 1, MAX_STEPS)
    check_count("seed", seed, 0, MAX_SEED)
    check_count("episodes", episodes, 1, MAX_STEPS)
    source, wrappers = find_agent(agent), constraining(constraints)
    refuse_wrong_wrappers(wrappers, config, switch_cost)
    record = run_record(
        "train",
        config,
        seed,
        agent=agent,
        steps=steps,
        episodes=episodes,
        switch_cost=switch_cost,
        constraints=list(constraints) or None,
    )
    with claim_directory(out, [*saved_files(out), MANIFEST], record, overwrite) as output:
        check_writable(out / MANIFEST, overwrite)
        log = unused_path(out.absolute() / "tensorboard" / LOG_FILE)
        work = partial(_work, source, config, seed, steps, episodes, switch_cost, wrappers, log)
        try:
            if isinstance(done := run_alone(Errand(work)), Lost):
                raise AgentFailed(f"Agent {source.name} {done.cause}.")
        except BaseException:
            remove_log(log)
            raise
        files, scores = done
        output.begin()  # Only now, so that a failure leaves the earlier agent as it was.
        output.ledger.enter(log, log)
        write_files(out, files)
    if isinstance(scores, AgentFailed):
        raise scores
    return scores


def _work(
    source: AgentSource,
    config: Config,
    seed: int,
    steps: int,
    episodes: int,
    switch_cost: float | None,
    wrappers: Sequence[Wrapper],
    log_file: Path,
) -> tuple[Files, "pd.Series | AgentFailed"]:
    """An agent that fails only while it is scored is still saved."""

    @cache
    def validation() -> EpisodeSet:
        recording = control_validation_episodes(episodes, seed, config, workers=1)
        return behind(episode_set(recording, switch_cost), wrappers, planned=False)

    schooling = Schooling(description_of(config, switch_cost), tuple(wrappers), validation)
    with blamed_on(source.name):
        agent_class = source.load()
    source.check_options(agent_class)
    if not can_save(agent_class):
        raise ValueError(f"{source.name} has no save(directory) and load(directory, env)")
    log = TrainingLog(log_file)
    with blamed_on(source.name), progress_bar("Training", steps) as report:
        trained = schooling.train(agent_class, seed, steps, report, log, **source.options)
        report(trained.env.calls)
        files = agent_files(trained.agent, source, config, switch_cost)
        if RUN_FILE in files:
            raise ValueError(f"save must not write {RUN_FILE}, which isac-gym adds")

    held_out = episode_set(held_out_episodes(episodes, seed, config, workers=1), switch_cost)
    held_out = behind(held_out, wrappers)
    try:
        with blamed_on(source.name):
            actions = actions_of(trained, held_out)
    except AgentFailed as failure:
        return files, failure
    scores = held_out.score(actions)
    log.write("eval", steps, scores)
    return files, pd.DataFrame(scores).mean()
