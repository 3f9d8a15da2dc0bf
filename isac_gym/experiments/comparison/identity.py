"""All that shapes a job's result, and whether a kept result still holds."""

import json
from functools import cache

from isac_gym.config.serial import config_to_dict
from isac_gym.digests import digest
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.experiments.comparison.job import Job
from isac_gym.experiments.comparison.runs import KeptJob
from isac_gym.jobs.inputs import changed_inputs, libraries_digest
from isac_gym.jobs.pickling import dumps
from isac_gym.jobs.provenance import versions


def identities(jobs: list[Job]) -> dict[Job, dict[str, str]]:
    """For each job, a digest of each thing that shapes it, by the name that a message gives it."""
    of_episodes = cache(_episodes_digest)
    ours, everything = digest(json.dumps(versions())), libraries_digest()
    return {
        job: {
            "the seed or budgets": digest(repr((job.seed, job.budgets))),
            "the agent's code": digest(
                *(repr((each.name, each.digest, each.options)) for each in job.sources),
                *(each.target for each in job.sources if isinstance(each.target, str)),
            ),
            "the wrappers": digest(*map(dumps, job.wrappers)),
            "isac-gym's source": job.package,
            "the episodes or their scores": digest(
                *map(of_episodes, (job.training, job.validation, job.held_out, job.shifted))
            ),
            "the installed packages": everything if job.is_users else ours,
        }
        for job in jobs
    }


def why_outdated(kept: KeptJob, identity: dict[str, str], time_limit_s: float | None) -> str:
    """Empty if the kept result is the one that the job would give now."""
    changed = [name for name, value in identity.items() if kept.identity.get(name) != value]
    if changed := changed or changed_inputs(kept.inputs):
        return f"{' and '.join(changed)} changed"
    too_slow = time_limit_s is not None and kept.seconds > time_limit_s
    return "it took longer than the time limit" if too_slow else ""


def _episodes_digest(episodes: EpisodeSet | None) -> str:
    """Of what they hold, which covers a user's waveform and objective whatever these import."""
    if episodes is None:
        return ""
    settings = json.dumps([config_to_dict(episodes.recording.config), episodes.switch_cost])
    return digest(settings, *(each.tobytes() for each in episodes.arrays if each is not None))
