"""Conversations with a simulated user, who ends them with a control word."""

import re

from trajectories.formats.parts.format import Record
from trajectories.formats.parts.messages import add_message
from trajectories.formats.parts.transcript import Transcript

CONTROL_WORD = re.compile(r"###(?:STOP|TRANSFER|OUT-OF-SCOPE)###")


def simulated_conversation(messages: list[Record]) -> Transcript:
    transcript = Transcript()
    for message in messages:
        content = message.get("content")
        if message.get("role") == "user" and isinstance(content, str) and "###" in content:
            message = message | {"content": CONTROL_WORD.sub("", content)}
        add_message(transcript, message)
    return transcript
