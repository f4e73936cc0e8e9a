"""What stays of an observation once it is in the past: the values that later steps may need."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from m2client.chain.lines import clip
from m2client.tokens import estimate_tokens

# Up to this size a digest would save nothing.
KEPT_WHOLE_TOKENS = 30
# Identifiers in structured data are kept up to the limit. Other values fill what is left of the share.
MAX_DIGEST_TOKENS = 400
DIGEST_SHARE = 0.2
MAX_TOKENS_FROM_TEXT = 120
MAX_VALUE_CHARS = 120
MAX_GIST_CHARS = 80
MAX_ERROR_CHARS = 240

_FAILURE = re.compile(r"\W{0,3}(?:error|exception|traceback|failed|fatal)\b", re.I)
_IDENTIFYING_KEY = re.compile(r"(?:(?:^|[_ -])(?i:id|key|code|number|name|path|url|email|sku|ref)|Id|ID|Name)s?$")
_TIME_OF_DAY = re.compile(r"(?:^|[T ])\d\d:\d\d")
_TERM = re.compile(r"[\w#$€£/~](?:[\w@%+=/.:?&#-]*[\w/])?")
_IDENTIFIER = re.compile(r"[^\W\d][_#-]?\d|\d[^\W\d]\w*\d|\d-\d+-\d|://|\w@\w|^#\d\d|^[$€£]\d|/\w[\w-]*\.[a-z]{1,4}\b")
_LONG_NUMBER = re.compile(r"\d{6,}")


class _Field(NamedTuple):
    record: int
    key: str
    value: str


def looks_failed(observation: str) -> bool:
    return bool(_FAILURE.match(observation))


class Digester:
    """Digests a run's observations in order. A digest depends only on those before it, so it never changes."""

    def __init__(self) -> None:
        self._carried: set[str] = set()

    def note(self, kept_text: str) -> None:
        """This text stays in the context, so no digest has to repeat its values."""
        self._carried.update(_TERM.findall(kept_text))

    def digest(self, observation: str, *, failed: bool = False) -> str:
        tokens = estimate_tokens(observation)
        if tokens <= KEPT_WHOLE_TOKENS:
            self.note(observation)
            return observation
        if not failed and (structured := self._of_json(observation, tokens)) is not None:
            return structured
        gist = _error_gist(observation) if failed or looks_failed(observation) else clip(observation, MAX_GIST_CHARS)
        self.note(gist)
        return f"{gist} {self.identifiers(observation, MAX_TOKENS_FROM_TEXT)}".rstrip()

    def values(self, observation: str, max_tokens_from_text: int) -> str:
        """The digest without a gist, for a step that has a summary."""
        structured = self._of_json(observation, estimate_tokens(observation))
        return self.identifiers(observation, max_tokens_from_text) if structured is None else structured

    def identifiers(self, text: str, max_tokens: int) -> str:
        kept = []
        for term in dict.fromkeys(_TERM.findall(text)):
            if not 3 < len(term) <= MAX_VALUE_CHARS or term in self._carried:
                continue
            if (_IDENTIFIER.search(term) or _LONG_NUMBER.fullmatch(term)) and (
                cost := estimate_tokens(term)
            ) <= max_tokens:
                max_tokens -= cost
                kept.append(term)
        self._carried.update(kept)
        return " ".join(kept)

    def _of_json(self, observation: str, tokens: int) -> str | None:
        if not observation.lstrip().startswith(("{", "[")):
            return None
        try:
            fields = list(_fields(json.loads(observation), "", 0))
        except (ValueError, RecursionError):
            return None
        chosen: dict[int, str] = {}
        spent = 0
        for place in sorted(range(len(fields)), key=lambda place: _rank(fields[place])):
            field = fields[place]
            rank = _rank(field)
            text = self._worded(field, rank)
            cost = estimate_tokens(text)
            if text and spent + cost <= min(MAX_DIGEST_TOKENS, tokens if rank == 0 else tokens * DIGEST_SHARE):
                spent += cost
                chosen[place] = text
                self._carried.add(field.value if rank < 2 else text)
        records: dict[int, list[str]] = {}
        for place in sorted(chosen):
            records.setdefault(fields[place].record, []).append(chosen[place])
        return "; ".join(" ".join(record) for record in records.values())

    def _worded(self, field: _Field, rank: int) -> str:
        if len(field.value) > MAX_VALUE_CHARS:
            return self.identifiers(field.value, MAX_TOKENS_FROM_TEXT)
        # A number or a flag means nothing without its name.
        is_bare = field.value[0].isdigit() and field.value.replace(".", "").isdigit()
        named = is_bare or rank >= 2 or field.value.lower() in ("true", "false", "yes", "no")
        text = clip(f"{field.key}={field.value}" if named and field.key else field.value, 2 * MAX_VALUE_CHARS)
        return "" if (field.value if rank < 2 else text) in self._carried else text


def _error_gist(observation: str) -> str:
    """A traceback gives its cause last."""
    lines = observation.strip().splitlines()
    return clip(lines[-1] if lines and lines[0].startswith("Traceback") else observation, MAX_ERROR_CHARS)


def _fields(value: Any, key: str, record: int) -> Iterator[_Field]:
    if isinstance(value, dict):
        for name, item in value.items():
            if _IDENTIFIER.search(name) and any(character.isdigit() for character in name[-4:-1]):
                yield _Field(id(item) if isinstance(item, dict) else id(value), "", name)
            yield from _fields(item, name, id(value))
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, key, record)
    elif value is not None and (text := value.strip() if isinstance(value, str) else json.dumps(value)):
        yield _Field(record, key, text)


def _rank(field: _Field) -> int:
    """0 identifies something, 1 is a word or two, 2 a number or flag, 3 the rest."""
    value = field.value
    if len(value) > MAX_VALUE_CHARS or _TIME_OF_DAY.search(value):
        return 3
    is_code = value.isupper() and value.isalnum()
    if is_code or _IDENTIFYING_KEY.search(field.key) or (" " not in value and _IDENTIFIER.search(value)):
        return 0
    if value.lstrip("-").replace(".", "").isdigit() or value.lower() in ("true", "false", "yes", "no"):
        return 2
    return 1 if value.count(" ") < 3 else 3
