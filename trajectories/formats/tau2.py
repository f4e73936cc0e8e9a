"""tau2-bench results. The user calls tools too; a run without a user takes its ticket as the task."""

from m2client.trajectory import Trajectory
from trajectories.formats.parts.format import Format, Pieces, Record
from trajectories.formats.parts.outcomes import as_outcome
from trajectories.formats.parts.simulated import simulated_conversation
from trajectories.formats.parts.values import as_records, dig


def recognises(record: Record) -> bool:
    return isinstance(record.get("simulations"), list) or record.keys() >= {"reward_info", "messages"}


def pieces(record: Record) -> Pieces:
    for run in as_records(record.get("simulations", [record])):
        yield None, run | {"tasks": record.get("tasks"), "info": record.get("info")}


def read(records: list[Record]) -> Trajectory:
    run = records[0]
    messages = [
        message | {"tool_call_id": message.get("id")}
        for turn in as_records(run.get("messages"))
        for message in as_records(turn.get("tool_messages")) or [turn]
    ]
    transcript = simulated_conversation(messages)
    return transcript.finish(
        id=run.get("id"),
        task=transcript.task or _ticket_of(run),
        outcome=as_outcome(dig(run, "reward_info", "reward")),
        started=run.get("start_time"),
        domain=dig(run, "info", "environment_info", "domain_name"),
        model=dig(run, "info", "agent_info", "llm"),
        task_id=run.get("task_id"),
    )


def _ticket_of(run: Record) -> object:
    return next((task.get("ticket") for task in as_records(run["tasks"]) if task.get("id") == run.get("task_id")), "")


FORMAT = Format("tau2", "tau2-bench", recognises, read, pieces)
