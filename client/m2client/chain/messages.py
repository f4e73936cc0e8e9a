"""The few things that compaction needs to know about OpenAI (chat and Responses) and Anthropic messages."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from m2client.chain.lines import describe_call

Message = dict[str, Any]

TEXT_TYPES = ("text", "input_text", "output_text")
IMAGE_TYPES = ("image", "image_url", "input_image")


class Result(NamedTuple):
    """A tool's result: `holder[field]` is its content."""

    holder: Message
    field: str
    call_id: str


def plain(value: Any) -> Any:
    """A deep copy as dictionaries and lists, whether or not it holds the SDKs' own objects."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True, by_alias=True)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def blocks_of(content: Any) -> list[Message]:
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in blocks_of(content) if block.get("type") in TEXT_TYPES)


def is_from_agent(message: Message) -> bool:
    return message.get("role") == "assistant" or message.get("type") in ("function_call", "reasoning")


def calls_in(message: Message) -> Iterator[tuple[str, str]]:
    """Each call's id and description."""
    if message.get("type") == "function_call":
        yield message.get("call_id", ""), describe_call(message.get("name", ""), message.get("arguments"))
    for call in message.get("tool_calls") or ():
        function = call.get("function") or call.get("custom") or {}
        yield (
            call.get("id", ""),
            describe_call(function.get("name", ""), function.get("arguments", function.get("input"))),
        )
    for block in blocks_of(message.get("content")):
        if block.get("type") == "tool_use":
            yield block.get("id", ""), describe_call(block.get("name", ""), block.get("input"))


def results_in(messages: Iterable[Message]) -> Iterator[Result]:
    for message in messages:
        if message.get("role") == "tool":
            yield Result(message, "content", message.get("tool_call_id", ""))
        elif message.get("type") == "function_call_output":
            yield Result(message, "output", message.get("call_id", ""))
        for block in blocks_of(message.get("content")):
            if block.get("type") == "tool_result":
                yield Result(block, "content", block.get("tool_use_id", ""))
