"""One agent and one seed: the work that is sent to a worker, with all that it needs."""

import gc
import hashlib
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

from isac_gym.evaluation.agent_sources import AgentFailed, AgentSource, blamed_on, file_name
from isac_gym.evaluation.episode_set import Actions, EpisodeSet
from isac_gym.evaluation.playing import decision_latency_s, play
from isac_gym.evaluation.saved_agents import Files, agent_files, can_save
from isac_gym.evaluation.training import Trained, train
from isac_gym.experiments.comparison.runs import Run

_CUT_SHORT = "learn() asked for more than its budget, and was stopped there"


@dataclass(frozen=True)
class Finished:
    runs: list[Run] = field(default_factory=list)
    #: Empty for an agent that cannot be saved.
    model: Files = field(default_factory=dict)
    #: Names the agent and holds its traceback, if it failed.
    failure: str = ""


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

    @property
    def stem(self) -> str:
        return f"{file_name(self.name)}-seed-{self.seed}"

    @property
    def file_name(self) -> str:
        """It changes with the code of an agent, waveform or objective, which run.toml lacks."""
        recording = self.held_out.recording
        digest = hashlib.sha256(recording.metrics.tobytes())
        if recording.config.objective is not None:
            digest.update(recording.scores.tobytes())
        digest.update(" ".join(source.digest for source in self.sources).encode())
        return f"{self.stem}-{digest.hexdigest()[:8]}.json"

    def attempt(self) -> Finished:
        gc.collect()  # The last job's agents sit in reference cycles, with their episodes.
        try:
            with blamed_on(f"{self.name} (seed {self.seed})"), warnings.catch_warnings():
                # Held-out episodes may lie there, and the shift is meant to.
                warnings.filterwarnings("ignore", ".*outside its trained range")
                return self._work()
        except AgentFailed as error:
            return Finished(failure=str(error))

    def _work(self) -> Finished:
        (source,) = self.sources
        agent_class = source.load()
        # A new agent for each budget: its schedules fit, and none trains after being tested.
        calls, actions = [], []
        for budget in self.budgets:
            trained = train(agent_class, self.training.env(), self.seed, budget, **source.options)
            calls.append(trained.env.calls)
            try:
                actions.append(play(trained.agent, self.held_out, trained.env.showing))
            except Exception as error:
                if trained.cut_short:
                    error.add_note(f"Before this, {_CUT_SHORT}.")
                raise
        looked_ahead = trained.env.decision_calls
        notes = {_CUT_SHORT: trained.cut_short, "predict() calls the simulator": looked_ahead}
        run = Run(
            agent=self.name,
            family="oracle" if looked_ahead else trained.family,
            seed=self.seed,
            simulator_calls=calls,
            actions=[each.tolist() for each in actions],
            shifted_actions=self._on_shift(
                lambda shifted: play(trained.agent, shifted, trained.env.showing)
            ),
            training_time_s=trained.seconds,
            decision_latency_s=decision_latency_s(
                trained.agent, self.held_out, trained.env.showing
            ),
            decision_calls=looked_ahead,
            note="; ".join(note for note, applies in notes.items() if applies),
        )
        return Finished([run], self._model(trained, source, self.training.switch_cost))

    def _on_shift(self, act: Callable[[EpisodeSet], Actions]) -> list[list[int]] | None:
        return None if self.shifted is None else act(self.shifted).tolist()

    def _model(self, trained: Trained, source: AgentSource, switch_cost: float | None) -> Files:
        if not can_save(trained.agent):
            return {}
        return agent_files(trained.agent, source, self.training.recording.config, switch_cost)
