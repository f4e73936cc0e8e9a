"""ChatGPT's data export. `mapping` is a tree, and only the branch that the user ended on is read."""

from m2client.trajectory import Trajectory
from trajectories.formats.parts.branches import branch_to
from trajectories.formats.parts.format import Format, Record
from trajectories.formats.parts.outcomes import reports_failure
from trajectories.formats.parts.transcript import Transcript
from trajectories.formats.parts.values import as_list, as_name, as_record, as_text, dig, first


def read(records: list[Record]) -> Trajectory:
    chat = records[0]
    nodes = chat["mapping"]
    transcript = Transcript()
    for node in branch_to(as_name(chat.get("current_node")) or next(reversed(nodes), ""), nodes, "parent"):
        _add(transcript, as_record(node.get("message")))
    return transcript.finish(id=first(chat, "conversation_id", "id"), started=chat.get("create_time"), agent="chatgpt")


def _add(transcript: Transcript, message: Record) -> None:
    role, content = dig(message, "author", "role"), as_record(message.get("content"))
    parts = [part for part in as_list(content.get("parts")) if isinstance(part, str)]
    text = "\n".join(parts) or as_text(first(content, "text", "result", "user_instructions"))
    recipient = message.get("recipient") or "all"
    last = transcript.steps[-1] if transcript.steps else None
    if role == "tool" and last and last.tool:
        # One call can be answered by several messages.
        last.observation = f"{last.observation}\n{text}".strip()
        last.error = last.error or content.get("content_type") == "system_error" or reports_failure(text)
    elif role == "assistant" and recipient != "all":
        transcript.call(recipient, text)
    elif role == "assistant":
        transcript.say("agent", text)
        transcript.model = transcript.model or as_name(dig(message, "metadata", "model_slug"))
    elif role == "user" and not dig(message, "metadata", "is_visually_hidden_from_conversation") and "parts" in content:
        transcript.say("user", text)
    else:
        transcript.say("system", text)


FORMAT = Format("chatgpt", "ChatGPT exports", lambda record: isinstance(record.get("mapping"), dict), read)
