"""The learning curves as TensorBoard logs, with the same tags for every agent."""

from pathlib import Path
from time import time

import pandas as pd
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from isac_gym.evaluation.agent_sources import file_name
from isac_gym.files import atomic_path


def write_event_logs(directory: Path, curves_per_seed: pd.DataFrame) -> None:
    """One run for each agent and seed, with each measure as `eval/<measure>` against the budget."""
    measures = curves_per_seed.columns.drop(["agent", "family", "seed", "budget"])
    for (agent, seed), curve in curves_per_seed.groupby(["agent", "seed"]):
        path = directory / file_name(agent) / f"seed-{seed}" / "events.out.tfevents.0"
        with atomic_path(path, overwrite=True) as draft, draft.open("wb") as file:
            log = RecordWriter(file)
            log.write(Event(wall_time=time(), file_version="brain.Event:2").SerializeToString())
            for point in curve.to_dict("records"):
                values = [Summary.Value(tag=f"eval/{m}", simple_value=point[m]) for m in measures]
                event = Event(wall_time=time(), step=point["budget"], summary=Summary(value=values))
                log.write(event.SerializeToString())
