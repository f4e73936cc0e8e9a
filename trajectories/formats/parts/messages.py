"""Chat messages in the shapes that model APIs and agent frameworks give them."""

from typing import Any

from trajectories.formats.parts.blocks import add_call, add_content, add_item, error_flag, is_item
from trajectories.formats.parts.format import Record
from trajectories.formats.parts.transcript import Role, Transcript
from trajectories.formats.parts.values import as_list, as_name, as_record, as_records, decoded, dig, first, first_item

ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(
        ("assistant", "agent", "ai", "gpt", "model", "bot", "chatgpt", "gemini", "aimessagechunk"), "agent"
    ),
    **dict.fromkeys(("system", "developer"), "system"),
}
RESULT_ROLES = frozenset(
    {"tool", "function", "toolresult", "tool_result", "tool-response", "observation", "function_response", "ipython"}
)
CALL_ROLES = frozenset({"function_call", "tool_call", "tool-call"})
CONTENT_KEYS = ("content", "parts", "value", "text", "contents")


def speaker_of(message: Record) -> str:
    return as_name(message.get("role") or first(message, "from", "sender", "speaker", "type")).strip().lower()


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    message = _unwrapped(value)
    speaker = speaker_of(message)
    if speaker in ROLES or speaker in RESULT_ROLES or speaker in CALL_ROLES or "role" in message:
        return any(key in message for key in (*CONTENT_KEYS, "tool_calls", "function_call")) or is_item(message)
    return is_item(message)


def holds_messages(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_message, value))


def transcript_of(messages: Any) -> Transcript:
    transcript = Transcript()
    add_messages(transcript, messages)
    return transcript


def add_messages(transcript: Transcript, messages: Any) -> None:
    if isinstance(messages, str):
        transcript.say("user", messages)
    for message in as_records(messages):
        add_message(transcript, message)


def add_message(transcript: Transcript, message: Record) -> None:
    if "role" not in message:
        message = _unwrapped(message)
        if is_item(message):
            add_item(transcript, message, "agent")
            return
        if message.get("object") == "response":
            add_messages(transcript, as_records(message.get("output")))
            return
    speaker = speaker_of(message)
    content = first(message, *CONTENT_KEYS)
    if speaker in RESULT_ROLES and not is_item(first_item(content)):
        transcript.answer(content, first(message, "tool_call_id", "toolCallId"), error=error_flag(message))
    elif speaker in CALL_ROLES:
        calls = decoded(content)
        for call in as_records(calls if isinstance(calls, list) else [calls]):
            add_call(transcript, call, "agent")
    else:
        role = ROLES.get(speaker, "agent" if message.get("role") else "system")
        add_content(transcript, role, content or message.get("refusal"))
        for call in _calls_beside_content(message, content):
            add_call(transcript, call, role)
        if role == "agent" and not transcript.model:
            transcript.model = as_name(message.get("model") or dig(message, "response_metadata", "model_name"))


def reply_in(response: Any) -> list[Record]:
    """The messages in a model API's answer."""
    response = as_record(decoded(response))
    if choice := first_item(response.get("choices")):
        return as_records([choice.get("message")])
    if candidate := first_item(response.get("candidates")):
        return as_records([candidate.get("content")])
    return [response] if is_message(response) else as_records(response.get("output"))


def _calls_beside_content(message: Record, content: Any) -> list[Record]:
    calls = message.get("tool_calls") or message.get("toolCalls") or dig(message, "additional_kwargs", "tool_calls")
    if not calls:
        return as_records([message["function_call"]]) if "function_call" in message else []
    # LangChain repeats the calls that Anthropic's and OpenAI's content blocks already hold.
    return [] if any(map(is_item, as_records(content))) else as_records(as_list(decoded(calls)))


def _unwrapped(message: Record) -> Record:
    """A message without LangChain's `dumpd` or `messages_to_dict` wrapping."""
    if "lc" in message:
        class_name = as_name((as_list(message.get("id")) or [""])[-1])
        return {"type": class_name.removesuffix("Chunk").removesuffix("Message")} | as_record(message.get("kwargs"))
    if isinstance(message.get("data"), dict) and "content" in message["data"]:
        return message["data"] | {"type": message.get("type")}
    return message
