"""A conversation as one object: OpenAI chat, Anthropic messages, LangChain state, ShareGPT, and logs of such calls."""

from m2client.trajectory import Trajectory
from trajectories.formats.parts.envelope import finish_in_envelope
from trajectories.formats.parts.format import Format, Record
from trajectories.formats.parts.messages import add_messages, holds_messages, reply_in
from trajectories.formats.parts.transcript import Transcript
from trajectories.formats.parts.values import dig, first

# With tool calling emulated in text, `raw_messages` is the same conversation with real calls.
MESSAGE_KEYS = (
    "raw_messages",
    "messages",
    "conversations",
    "conversation",
    "traj",
    "trajectory",
    "history",
    "chat_history",
    "contents",
    "turns",
    "steps",
)


def messages_in(record: Record) -> list[Record] | None:
    for key in MESSAGE_KEYS:
        if holds_messages(record.get(key)):
            return record[key]
    state = dig(record, "values", "messages") or dig(record, "channel_values", "messages")
    return state if holds_messages(state) else None


def read(records: list[Record]) -> Trajectory:
    run = records[0]
    transcript = Transcript()
    transcript.say("system", first(run, "system", "system_prompt"))
    add_messages(transcript, messages_in(run))
    add_messages(transcript, reply_in(run.get("response")))
    return finish_in_envelope(transcript, run)


FORMAT = Format(
    "chat",
    "OpenAI, Anthropic, LangChain and ShareGPT messages",
    lambda record: messages_in(record) is not None,
    read,
    generic=True,
)
