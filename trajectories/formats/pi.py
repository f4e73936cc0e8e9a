"""Sessions of the pi coding agent: a header line, then one entry a line."""

from m2client.trajectory import Trajectory
from trajectories.formats.parts.format import Format, Pieces, Record
from trajectories.formats.parts.messages import add_message
from trajectories.formats.parts.transcript import Transcript
from trajectories.formats.parts.values import as_record, as_text, first

SUMMARIES = ("compaction", "branch_summary", "custom_message")


def recognises(record: Record) -> bool:
    kind = record.get("type")
    if kind == "message":
        return isinstance(record.get("message"), dict)
    return (kind == "session" and "cwd" in record) or (kind in SUMMARIES and "timestamp" in record)


def pieces(entry: Record) -> Pieces:
    return [("", entry)]


def read(entries: list[Record]) -> Trajectory:
    transcript = Transcript()
    for entry in entries:
        message = as_record(entry.get("message"))
        role = message.get("role")
        if role not in ("user", "assistant", "toolResult"):
            transcript.say("system", first(message or entry, "summary", "content", "output"))
        elif role == "user" and _is_slash_command(as_text(message.get("content"))):
            transcript.say("system", message["content"])
        else:
            add_message(transcript, message)
        if message.get("stopReason") == "aborted":
            transcript.stop("interrupted")
    header = entries[0] if entries[0]["type"] == "session" else {}
    return transcript.finish(
        id=header.get("id"),
        started=header.get("timestamp"),
        agent="pi",
        model=header.get("modelId"),
        cwd=header.get("cwd"),
    )


def _is_slash_command(text: str) -> bool:
    return text.startswith("/") and text[1:].strip().isalpha()


FORMAT = Format("pi", "pi", recognises, read, pieces, opens_run=lambda entry: entry["type"] == "session")
