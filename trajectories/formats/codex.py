"""Codex rollouts. `response_item` lines are the conversation; `event_msg` lines mostly repeat them."""

import re

from m2client.trajectory import Trajectory
from trajectories.formats.parts.format import Format, Pieces, Record
from trajectories.formats.parts.messages import add_message
from trajectories.formats.parts.outcomes import EDGE_CHARS
from trajectories.formats.parts.transcript import Transcript
from trajectories.formats.parts.values import as_name, as_records, as_text, dig

KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# The whole output, or the end of an error that wraps it.
REJECTED = re.compile(r'(?:^|Rejected\(\\?")(?:exec command |patch )?rejected by user\W{0,9}$')
IMAGE_MARKERS = ("<image", "</image>")


def pieces(line: Record) -> Pieces:
    payload_type = line["payload"].get("type")
    if payload_type != "reasoning" and (line["type"] != "event_msg" or payload_type == "turn_aborted"):
        yield "", line


def read(lines: list[Record]) -> Trajectory:
    session = lines[0]["payload"] if lines[0]["type"] == "session_meta" else {}
    is_subagent = bool(dig(session, "source", "subagent"))
    transcript = Transcript()
    for line in lines:
        item = line["payload"]
        if line["type"] == "turn_context":
            transcript.model = transcript.model or as_name(item.get("model"))
        elif line["type"] == "compacted":
            transcript.say("system", item.get("message"))
        elif line["type"] == "event_msg" and item.get("reason", "interrupted") == "interrupted":
            transcript.stop("interrupted")
        elif REJECTED.search(as_text(item.get("output"))[-EDGE_CHARS:]):
            transcript.stop("rejected")
        elif item.get("role") == "user":
            texts = (as_text(block.get("text")) for block in as_records(item.get("content")))
            for text in texts:
                transcript.say("user", "" if text.startswith(IMAGE_MARKERS) else text)
        elif line["type"] == "response_item":
            add_message(transcript, item)
    for step in transcript.steps:
        if is_subagent and step.role == "user" and not step.stop:
            step.role = "system"
    return transcript.finish(
        id=session.get("id"), started=lines[0].get("timestamp"), agent="codex", cwd=session.get("cwd")
    )


FORMAT = Format(
    "codex",
    "Codex",
    lambda line: line.get("type") in KINDS and isinstance(line.get("payload"), dict),
    read,
    pieces,
    opens_run=lambda line: line["type"] == "session_meta",
)
