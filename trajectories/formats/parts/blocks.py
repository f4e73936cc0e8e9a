"""What a message's content holds: text, and calls and results as blocks (Anthropic) or items (OpenAI Responses)."""

from typing import Any

from trajectories.formats.parts.format import Record
from trajectories.formats.parts.transcript import Role, Transcript
from trajectories.formats.parts.values import as_name, as_record, as_text, dig, first

CALL_ENDINGS = ("tool_use", "_call", "toolCall", "tool-call")
RESULT_ENDINGS = ("tool_result", "_call_output", "tool_call_response", "tool-result", "tool-return")
# Gemini and Bedrock name the kind of a block by its only key.
CALL_KEYS = ("functionCall", "function_call", "toolUse")
RESULT_KEYS = ("functionResponse", "function_response", "toolResult")
ID_KEYS = ("call_id", "tool_use_id", "tool_call_id", "toolCallId", "toolUseId", "id")
TEXT_TYPES = frozenset({"", "text", "input_text", "output_text", "refusal"})


def is_item(block: Record) -> bool:
    """Whether a block is a call or a result."""
    kind = as_name(block.get("type"))
    if kind:
        return kind.endswith(CALL_ENDINGS + RESULT_ENDINGS)
    return isinstance(first(block, *CALL_KEYS, *RESULT_KEYS), dict)


def add_content(transcript: Transcript, role: Role, content: Any) -> None:
    if not isinstance(content, list):
        transcript.say(role, content)
        return
    texts: list[str] = []
    for block in content:
        if not isinstance(block, dict):
            texts.append(as_text(block))
        elif is_item(block):
            transcript.say(role, "\n".join(texts))
            texts.clear()
            add_item(transcript, block, role)
        elif as_name(block.get("type")) in TEXT_TYPES and not block.get("thought"):
            texts.append(as_text(first(block, "text", "content", "refusal")))
    transcript.say(role, "\n".join(texts))


def add_item(transcript: Transcript, item: Record, role: Role) -> None:
    kind = as_name(item.get("type"))
    if kind.endswith(CALL_ENDINGS):
        add_call(transcript, item, role)
    elif kind:
        _add_result(transcript, item)
    elif call := as_record(first(item, *CALL_KEYS)):
        add_call(transcript, call, role)
    else:
        _add_result(transcript, as_record(first(item, *RESULT_KEYS)))


def add_call(transcript: Transcript, call: Record, role: Role) -> None:
    details = as_record(call.get("function") or call.get("custom")) or call
    tool = first(details, "name", "toolName") or as_name(call.get("type")).removesuffix("_call")
    call_id = first(call, *ID_KEYS)
    transcript.call(tool, first(details, "arguments", "input", "args", "action", "parameters"), call_id, role=role)
    # A tool that ran on the provider's side carries its result with it.
    if "output" in call or "error" in call:
        transcript.answer(first(call, "error", "output"), call_id, error=error_flag(call))


def error_flag(result: Record) -> bool | None:
    """What a result's own flag says, or None if it has no flag that can be trusted."""
    flag = first(result, "is_error", "isError", "error")
    if flag is not None:
        return bool(flag)
    # LangChain's "success" only says that the tool did not raise.
    return True if result.get("status") == "error" else None


def _add_result(transcript: Transcript, result: Record) -> None:
    content = first(result, "content", "output", "result", "response")
    kind = as_name(dig(content, "type"))
    if kind and "value" in content:
        content = content["value"]
    elif isinstance(content, list):
        content = [_without_ciphertext(block) for block in content]
    transcript.answer(content, first(result, *ID_KEYS), error=True if "error" in kind else error_flag(result))


def _without_ciphertext(block: Any) -> Any:
    if isinstance(block, dict):
        return {key: value for key, value in block.items() if not key.startswith("encrypted_")}
    return block
