"""Results of tau-bench and of benchmarks built on it. `info.task` holds the gold answer and is never read."""

from m2client.trajectory import Trajectory
from trajectories.formats.parts.format import Format, Record
from trajectories.formats.parts.messages import holds_messages
from trajectories.formats.parts.outcomes import as_outcome
from trajectories.formats.parts.simulated import simulated_conversation
from trajectories.formats.parts.values import as_name, as_records


def read(records: list[Record]) -> Trajectory:
    run = records[0]
    return simulated_conversation(as_records(run["traj"])).finish(
        id=f"task-{as_name(run['task_id'])}-trial-{as_name(run.get('trial')) or 0}",
        outcome=as_outcome(run.get("reward")),
        task_id=run["task_id"],
    )


FORMAT = Format(
    "tau-bench", "tau-bench", lambda record: "task_id" in record and holds_messages(record.get("traj")), read
)
