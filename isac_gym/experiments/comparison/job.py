"""One agent and one seed: the work that is sent to a worker, with all that it needs."""

import gc
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from isac_gym.digests import PACKAGE_SOURCE
from isac_gym.evaluation.agent_sources import AgentSource, file_name, package_digest
from isac_gym.evaluation.blame import AgentFailed, blamed_on
from isac_gym.evaluation.entering import Schooling
from isac_gym.evaluation.episode_set import Actions, EpisodeSet
from isac_gym.evaluation.layers import layers_of
from isac_gym.evaluation.playing import decision_latency_s
from isac_gym.evaluation.saved_agents import Files, agent_files, can_save
from isac_gym.evaluation.training import Trained
from isac_gym.evaluation.training_log import LOG_FILE, TrainingLog
from isac_gym.evaluation.wrapped_scores import actions_of
from isac_gym.evaluation.wrapping import Wrapper, is_users
from isac_gym.experiments.comparison.runs import Run
from isac_gym.jobs.inputs import watch_inputs

_CUT_SHORT = "learn() asked for more than its budget, and was stopped there"


@dataclass(frozen=True)
class Finished:
    runs: list[Run] = field(default_factory=list)
    #: Empty for an agent that cannot be saved.
    model: Files = field(default_factory=dict)
    #: Names the agent and holds its traceback, if it failed.
    failure: str = ""
    #: Why the agent cannot serve this job, if it raised one of the job's `excused` errors.
    excuse: str = ""
    #: The digest of each file that a user's agent read.
    inputs: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0
    #: The logs of a job that could not write them in place.
    logs: Files = field(default_factory=dict)


def log_scores(log: TrainingLog, run: Run, budgets: list[int], held_out: EpisodeSet) -> None:
    for budget, actions in zip(budgets, run.actions, strict=True):
        log.write("eval", budget, held_out.score(np.array(actions)))


def log_file(agent: str, seed: int) -> str:
    return f"tensorboard/{file_name(agent)}/seed-{seed}/{LOG_FILE}"


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    sources: list[AgentSource]
    seed: int
    budgets: list[int]
    training: EpisodeSet
    validation: EpisodeSet | None
    held_out: EpisodeSet
    shifted: EpisodeSet | None
    time_limit_s: float | None = None
    #: Where its files go in the output, ending in "/" unless that is the top.
    folder: str = ""
    keeps_model: bool = True
    #: The errors which show that the agent was not written for this problem, and is not faulty.
    excused: tuple[type[Exception], ...] = ()
    #: isac-gym's source where the comparison started.
    package: str = PACKAGE_SOURCE

    @property
    def label(self) -> str:
        """The same for all the seeds of an agent in one folder."""
        return self.folder + self.name

    @property
    def run_file(self) -> str:
        return f"{self.folder}runs/{file_name(self.name)}-seed-{self.seed}.json"

    @property
    def model_directory(self) -> str:
        return f"{self.folder}models/{file_name(self.name)}/seed-{self.seed}"

    @property
    def log_files(self) -> list[str]:
        """One for each row that the job makes."""
        return [self.folder + log_file(self.name, self.seed)]

    @property
    def wrappers(self) -> tuple[Wrapper, ...]:
        """Those whose code it runs. On the control env they score a reference too."""
        return self.training.wrappers or getattr(self.held_out, "judges", ())

    @property
    def is_users(self) -> bool:
        return any(source.is_users for source in self.sources) or any(map(is_users, self.wrappers))

    def attempt(self, directory: Path | None) -> Finished:
        """Call it only in a process apart, which for a user's agent must be a new one.

        Its logs grow in `directory`. Without one, as on another machine, they come back with it.
        """
        if directory is None:
            with TemporaryDirectory() as scratch:
                finished = self.attempt(Path(scratch))
                logs = {name: Path(scratch, name).read_bytes() for name in self.log_files}
            return replace(finished, logs=logs)
        live = [TrainingLog(directory / name) for name in self.log_files]
        gc.collect()  # The last job's agents sit in reference cycles, with their episodes.
        self._require_the_same_code()
        inputs, start = watch_inputs() if self.is_users else dict, perf_counter()
        try:
            with blamed_on(f"{self.name} (seed {self.seed})"), warnings.catch_warnings():
                # Held-out episodes may lie there, and the shift is meant to.
                warnings.filterwarnings("ignore", ".*outside its trained range")
                finished = self._work(live)
        except AgentFailed as error:
            if isinstance(cause := error.__context__, self.excused):
                return Finished(excuse=f"{type(cause).__name__}: {cause}")
            return Finished(failure=str(error))
        return replace(finished, seconds=perf_counter() - start, inputs=inputs())

    def _require_the_same_code(self) -> None:
        ours = [each for each in self.sources if each.module and not each.is_users]
        edited = any(package_digest(str(each.module)) != each.digest for each in ours)
        if edited or self.package != PACKAGE_SOURCE:
            raise ValueError(
                "a worker has other source code than this run: install the same isac-gym on every "
                "machine, and start Python again after editing it"
            )

    def _work(self, logs: list[TrainingLog]) -> Finished:
        (source,), (log,) = self.sources, logs
        agent_class = source.load()
        # A new agent for each budget: its schedules fit, and none trains after being tested.
        schooling, calls, actions = Schooling.of(self.training, self.validation), [], []
        for budget in self.budgets:
            whole = log if budget == self.budgets[-1] else None
            trained = schooling.train(agent_class, self.seed, budget, None, whole, **source.options)
            calls.append(trained.env.calls)
            try:
                actions.append(actions_of(trained, self.held_out))
            except Exception as error:
                if trained.cut_short:
                    error.add_note(f"Before this, {_CUT_SHORT}.")
                raise
            log.write("eval", budget, self.held_out.score(actions[-1]))
        looked_ahead = trained.env.decision_calls
        notes = {_CUT_SHORT: trained.cut_short, "predict() calls the simulator": looked_ahead}
        notes[trained.tuned] = bool(trained.tuned)
        note = "; ".join(note for note, applies in notes.items() if applies)
        run = replace(
            self._run(trained, actions, note),
            simulator_calls=calls,
            shifted_actions=self._on_shift(lambda shifted: actions_of(trained, shifted)),
            decision_latency_s=decision_latency_s(
                trained.agent, self.held_out, trained.env.showing, layers_of(trained.wrapped)
            ),
        )
        return Finished([run], self._model(trained, source, self.training.switch_cost))

    def _run(self, trained: Trained, actions: list[Actions], note: str = "") -> Run:
        """Of one budget, with no shift and no timed decision. Looking ahead makes it an oracle."""
        return Run(
            agent=self.name,
            family="oracle" if trained.env.decision_calls else trained.family,
            seed=self.seed,
            simulator_calls=[trained.env.calls],
            actions=[each.tolist() for each in actions],
            shifted_actions=None,
            training_time_s=trained.seconds,
            decision_latency_s=np.nan,
            decision_calls=trained.env.decision_calls,
            note=note,
        )

    def _on_shift(self, act: Callable[[EpisodeSet], Actions]) -> list[list[int]] | None:
        return None if self.shifted is None else act(self.shifted).tolist()

    def _model(self, trained: Trained, source: AgentSource, switch_cost: float | None) -> Files:
        if not (self.keeps_model and can_save(trained.agent)):
            return {}
        config, wrappers = self.training.recording.config, self.training.wrappers
        return agent_files(trained.agent, source, config, switch_cost, wrappers)
