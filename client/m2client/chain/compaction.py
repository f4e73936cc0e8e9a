"""The summary chain for an agent that keeps a list of messages."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from m2client.chain.digest import Digester
from m2client.chain.lines import parse_summary
from m2client.chain.messages import (
    IMAGE_TYPES,
    TEXT_TYPES,
    Message,
    Result,
    blocks_of,
    calls_in,
    is_from_agent,
    plain,
    results_in,
    text_of,
)
from m2client.chain.repeats import RepeatWatch, has_notice
from m2client.tokens import estimate_tokens

IMAGE_REMOVED = "[image removed]"
_SHORTENED = re.compile(r"\(#\d+ shortened\)")


def compact_messages(messages: Iterable[Any], *, keep: int = 1, pinned: Sequence[str] = ()) -> list[Any]:
    """A shorter copy of an OpenAI (chat or Responses) or Anthropic history, to send in its place.

    The results of the agent's last `keep` rounds of calls stay whole. Older ones shrink to the values that later steps
    may need, and the reasoning beside older calls to its summary line. What was said by or to the user stays word for
    word, as does any of the `pinned` texts that an older result holds. The same past always compacts to the same text,
    so prompt caches keep working.
    """
    if keep < 1:
        raise ValueError("keep must be at least 1: the agent has to see its current observation")
    history = _without_thinking(plain(list(messages)))
    present = _start_of_present(history, keep)
    digester, watch = Digester(), RepeatWatch()
    calls: dict[str, str] = {}
    number = 0
    for place, message in enumerate(history):
        is_past = place < present
        made = dict(calls_in(message))
        calls |= made
        for result in results_in([message]):
            number += 1
            observation = text_of(result.holder.get(result.field))
            notice = "" if _has_media(result) else watch.notice(calls.get(result.call_id, result.call_id), observation)
            if is_past:
                _shorten_result(result, number, digester, pinned)
            elif notice and not has_notice(observation):
                _append_text(result, notice)
        if is_past:
            _drop_images(message)
            if made:
                _shorten_reasoning(message)
        if message.get("role") == "user" and (said := text_of(message.get("content"))):
            digester.note(said)
            watch.start_over()
        for call in made.values():
            digester.note(call)
    return history


def _without_thinking(history: list[Message]) -> list[Message]:
    """Anthropic signs a thinking block together with all that precedes it, and refuses it once that has changed."""
    kept = []
    for message in history:
        blocks = blocks_of(message.get("content"))
        spoken = [block for block in blocks if block.get("type") not in ("thinking", "redacted_thinking")]
        if len(spoken) == len(blocks):
            kept.append(message)
        elif spoken:
            kept.append(message | {"content": spoken})
    return kept


def _start_of_present(history: list[Message], keep: int) -> int:
    """Where the agent's `keep`th turn from the end begins. In the Responses API a turn is several items."""
    turns = [
        place
        for place, message in enumerate(history)
        if is_from_agent(message) and not (place and is_from_agent(history[place - 1]))
    ]
    return turns[-keep] if len(turns) >= keep else 0


def _has_media(result: Result) -> bool:
    """Two screenshots with the same caption need not be the same result."""
    return any(block.get("type") not in TEXT_TYPES for block in blocks_of(result.holder.get(result.field)))


def _shorten_result(result: Result, number: int, digester: Digester, pinned: Sequence[str]) -> None:
    content = result.holder.get(result.field)
    observation = text_of(content)
    if _SHORTENED.match(observation):
        digester.note(observation)
        return
    digest = digester.digest(observation, failed=bool(result.holder.get("is_error")))
    shortened = " ".join(
        filter(None, [f"(#{number} shortened)", digest, *(pin for pin in pinned if pin in observation)])
    )
    if estimate_tokens(shortened) < estimate_tokens(observation):
        _replace_text(result.holder, result.field, shortened)
    _drop_images(result.holder, result.field)


def _shorten_reasoning(message: Message) -> None:
    # Without a summary the text stays: it may be addressed to the user, or hold the only copy of a conclusion.
    if summary := parse_summary(text_of(message.get("content"))):
        _replace_text(message, "content", f"Summary: {summary}")


def _replace_text(holder: Message, field: str, text: str) -> None:
    texts = [block for block in blocks_of(holder[field]) if block.get("type") in TEXT_TYPES]
    if not texts:
        holder[field] = text
        return
    texts[0]["text"] = text
    texts[0].pop("citations", None)
    holder[field] = [block for block in holder[field] if block is texts[0] or block.get("type") not in TEXT_TYPES]


def _append_text(result: Result, notice: str) -> None:
    content = result.holder.get(result.field)
    if blocks := blocks_of(content):
        blocks[-1]["text"] += f"\n\n{notice}"
    else:
        result.holder[result.field] = f"{content or ''}\n\n{notice}"


def _drop_images(holder: Message, field: str = "content") -> None:
    for block in blocks_of(holder.get(field)):
        if block.get("type") in IMAGE_TYPES:
            text_type = "input_text" if block["type"] == "input_image" else "text"
            caching = {key: block[key] for key in block.keys() & {"cache_control"}}
            block.clear()
            block.update(type=text_type, text=IMAGE_REMOVED, **caching)
