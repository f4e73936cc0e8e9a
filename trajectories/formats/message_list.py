"""Bare messages, as an array or one a line. Together they are read like an object that holds them."""

from m2client.trajectory import Trajectory
from trajectories.formats import recognise
from trajectories.formats.parts.envelope import RUN_ID_KEYS
from trajectories.formats.parts.format import Format, Pieces, Record
from trajectories.formats.parts.messages import is_message
from trajectories.formats.parts.values import as_name, first


def pieces(message: Record) -> Pieces:
    # LangChain's `run_id` names one model call.
    return [(as_name(first(message, *(key for key in RUN_ID_KEYS if key != "run_id"))), message)]


def read(messages: list[Record]) -> Trajectory | None:
    [(run_id, _)] = pieces(messages[0])
    run = {"id": run_id, "messages": messages}
    log_format = recognise(run)
    return log_format.trajectory_of([run]) if log_format else None


FORMAT = Format("messages", "lists of messages", is_message, read, pieces, generic=True)
