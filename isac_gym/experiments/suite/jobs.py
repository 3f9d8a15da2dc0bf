"""Turning a task into a comparison's jobs, and the two jobs that only tasks need."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from isac_gym.evaluation.deployment import Deployment, played_while_learning
from isac_gym.evaluation.playing import takes_batches
from isac_gym.evaluation.training import train
from isac_gym.evaluation.training_log import TrainingLog
from isac_gym.evaluation.wrapped_scores import actions_of
from isac_gym.evaluation.wrapping import wrap
from isac_gym.experiments.comparison.job import Finished, Job
from isac_gym.experiments.comparison.plan import Plan
from isac_gym.experiments.comparison.schedule import jobs_of
from isac_gym.experiments.comparison.splits import Splits
from isac_gym.experiments.suite.task import Task

#: What an agent raises on meeting observations or actions of a shape that it was not written for.
_MISFITS = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def task_jobs(task: Task, plan: Plan, splits: Splits, folder: str) -> list[Job]:
    is_usual = plan.switch_cost is None
    excused = (NotImplementedError,) if is_usual else _MISFITS
    jobs = []
    for job in jobs_of(plan, splits):
        job = replace(job, folder=folder, keeps_model=False)
        if type(job) is Job and job.sources[0] not in plan.fixed_agents:
            job = replace(job, excused=excused)
            if task.online:
                job = OnlineJob(**vars(job))
            elif task.preferences:
                job = PreferencesJob(**vars(job), preferences=task.preferences)
        jobs.append(job)
    return jobs


class OnlineJob(Job):
    """The agent trains, and then goes on learning through the held-out episodes."""

    def _work(self, logs: list[TrainingLog]) -> Finished:
        (source,), (budget,), (log,) = self.sources, self.budgets, logs
        deployment = Deployment(self.training.env(), self.held_out, budget)
        env = wrap(deployment, self.training.wrappers)
        trained = train(source.load(), env, self.seed, budget, None, log, **source.options)
        actions = played_while_learning(trained, deployment)
        return Finished([self._run(trained, [actions], "" if deployment.played else "frozen")])


@dataclass(frozen=True, eq=False)
class PreferencesJob(Job):
    """Its run has the held-out actions for each preference, in place of each budget."""

    preferences: Sequence[Sequence[float]] = ()

    def _work(self, logs: list[TrainingLog]) -> Finished:
        (source,), (budget,), (log,) = self.sources, self.budgets, logs
        agent_class = source.load()
        if "preference" not in inspect.signature(agent_class.predict).parameters:
            raise NotImplementedError("its predict takes no preference")
        trained = train(
            agent_class, self.training.env(), self.seed, budget, None, log, **source.options
        )
        asked = (replace(trained, agent=_Preferring(trained.agent, w)) for w in self.preferences)
        return Finished([self._run(trained, [actions_of(each, self.held_out) for each in asked])])


class _Preferring:
    def __init__(self, agent: Any, preference: Sequence[float]) -> None:
        self._agent, self._preference = agent, preference
        self.predicts_batches = takes_batches(agent)

    def predict(self, observation: Any, **arguments: Any) -> Any:
        return self._agent.predict(observation, preference=list(self._preference), **arguments)
