"""mini-swe-agent trajectories. Before version 2, a command is a fenced block and its result is a user's turn."""

import re

from m2client.trajectory import Trajectory
from trajectories.formats.parts.envelope import finish_in_envelope
from trajectories.formats.parts.format import Format, Record
from trajectories.formats.parts.messages import add_message
from trajectories.formats.parts.transcript import Transcript
from trajectories.formats.parts.values import as_list, as_name, as_record, as_records, as_text, dig

COMMAND_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n")
# A bare list is told from other chats by a command's result among its first messages.
OPENING_MESSAGES = 8


def recognises(record: Record) -> bool:
    if as_name(record.get("trajectory_format")).startswith("mini-swe-agent"):
        return True
    return any(
        message.get("role") == "user" and _is_result(message.get("content"))
        for message in map(as_record, as_list(record.get("messages"))[2:OPENING_MESSAGES])
    )


def read(records: list[Record]) -> Trajectory:
    run = records[0]
    transcript = Transcript()
    for message in as_records(run.get("messages")):
        role, text = message.get("role"), as_text(message.get("content"))
        if role == "assistant" and not message.get("tool_calls"):
            _add_written_command(transcript, text)
        elif role in ("user", "exit") and transcript.has_unanswered_call:
            _add_result(transcript, text)
        elif role == "exit" or (role == "user" and transcript.task and not _is_typed(message)):
            transcript.say("system", text)
        else:
            add_message(transcript, message)
    transcript.model = as_name(dig(run, "info", "config", "model", "model_name"))
    trajectory = finish_in_envelope(transcript, run)
    trajectory.context["agent"] = "mini-swe-agent"
    if dig(run, "info", "exit_status") == "Submitted":
        trajectory.claimed = "success"
    return trajectory


def _is_result(content: object) -> bool:
    return isinstance(content, str) and content.startswith(("<returncode>", "<args>")) and "<returncode>" in content


def _is_typed(message: Record) -> bool:
    return as_name(dig(message, "extra", "interrupt_type")).startswith("User")


def _add_written_command(transcript: Transcript, text: str) -> None:
    thought, *commands = COMMAND_FENCE.split(text)
    # The harness runs nothing unless there is exactly one command.
    if len(commands) != 1:
        transcript.say("agent", text)
        return
    transcript.say("agent", thought)
    transcript.call("bash", {"command": commands[0].partition("\n```")[0]})


def _add_result(transcript: Transcript, text: str) -> None:
    # The earliest versions echo the whole command line before the result.
    result = text.rpartition("</args>\n")[2] if text.startswith("<args>") else text
    transcript.answer(result)


FORMAT = Format("mini-swe-agent", "mini-swe-agent", recognises, read)
