"""aider's Markdown chat history: "#### " opens the user's lines, "> " aider's own, and the rest is the model's."""

from collections.abc import Iterator
from itertools import groupby

from m2client.trajectory import Trajectory
from trajectories.formats.parts.format import Format, NumberedRecords, Record
from trajectories.formats.parts.transcript import Transcript

SESSION_START = "# aider chat started at "
MARKS = ("\n> $ aider", "\n> Applied edit to ", "\n> Aider v", '<div class="chat-transcript"')


def split_text(head: str, lines: Iterator[str]) -> NumberedRecords | None:
    if head.lstrip().startswith(SESSION_START) or ("\n#### " in head and any(mark in head for mark in MARKS)):
        return _spoken_lines(lines)
    return None


def _spoken_lines(lines: Iterator[str]) -> NumberedRecords:
    has_begun = in_code = False
    for number, raw_line in enumerate(lines, 1):
        line = raw_line.rstrip()
        if line.startswith(SESSION_START):
            speaker, text, in_code = "session", line.removeprefix(SESSION_START), False
        elif line.startswith("#### ") and (not in_code or raw_line.endswith("  \n")):
            # An answer that was broken off can leave its fence open; aider ends its own lines with two spaces.
            speaker, text, in_code = "user", line[5:], False
        elif (line == ">" or line.startswith("> ")) and not in_code:
            speaker, text = "system", line[2:]
        elif has_begun and (in_code or not line.startswith(("<div", "</div"))):
            speaker, text, in_code = "agent", line, in_code != line.startswith("```")
        else:
            continue
        has_begun = True
        yield number, {"aider_speaker": speaker, "text": text}


def read(lines: list[Record]) -> Trajectory | None:
    transcript = Transcript()
    for speaker, passage in groupby(lines, lambda line: line["aider_speaker"]):
        text = "\n".join(line["text"] for line in passage)
        if speaker == "user" and text.startswith(("/ask ", "/code ", "/architect ")):
            transcript.say("user", text.partition(" ")[2])
        elif speaker == "system" or (speaker == "user" and text.startswith(("/", "!"))):
            transcript.say("system", text)
        elif speaker != "session":
            transcript.say(speaker, text)
        if "^C KeyboardInterrupt" in text:
            transcript.stop("interrupted")
    started = lines[0]["text"] if lines[0]["aider_speaker"] == "session" else ""
    return transcript.finish(id=started, started=started, agent="aider") if transcript.task else None


FORMAT = Format(
    "aider",
    "aider chat history",
    lambda record: "aider_speaker" in record,
    read,
    pieces=lambda line: [("", line)],
    opens_run=lambda line: line["aider_speaker"] == "session",
    split_text=split_text,
)
