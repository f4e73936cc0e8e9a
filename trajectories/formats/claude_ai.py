"""Claude.ai's data export. Its messages are not always in order, and a question can share its answer's time."""

from m2client.trajectory import Trajectory
from trajectories.formats.parts.branches import branch_to
from trajectories.formats.parts.format import Format, Record
from trajectories.formats.parts.messages import transcript_of
from trajectories.formats.parts.values import as_name, as_records


def read(records: list[Record]) -> Trajectory | None:
    chat = records[0]
    messages = sorted(as_records(chat["chat_messages"]), key=_order)
    if not messages:
        return None
    if messages[-1].get("parent_message_uuid"):
        by_id = {as_name(message.get("uuid")): message for message in messages}
        leaf = as_name(chat.get("current_leaf_message_uuid") or messages[-1].get("uuid"))
        messages = branch_to(leaf, by_id, "parent_message_uuid")
    transcript = transcript_of([message | {"content": message.get("content") or None} for message in messages])
    return transcript.finish(id=chat.get("uuid"), started=chat.get("created_at"), agent="claude.ai")


def _order(message: Record) -> tuple[str, bool]:
    return as_name(message.get("created_at")), message.get("sender") != "human"


FORMAT = Format("claude-ai", "Claude.ai exports", lambda record: isinstance(record.get("chat_messages"), list), read)
