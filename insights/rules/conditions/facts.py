"""A query's task and context, flattened into the form that conditions read."""

import math
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from insights.rules.limits import MAX_CONTEXT_CHARS, MAX_CONTEXT_DEPTH, MAX_CONTEXT_VALUES
from insights.rules.text import clean_text

TASK = "task"
Reading = TypeVar("Reading")


class ContextError(ValueError):
    pass


class Item(str):
    """A value that came in a list."""


def as_text(value: object) -> str:
    """Scalars compare as the text that JSON writes for them, which makes 5, 5.0 and "5" equal."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", clean_text(str(value)))


class Facts:
    def __init__(self, task: str, context: Mapping[str, Any] | None = None) -> None:
        self.task = task
        self.task_was_read = False
        # By dotted key. A null or blank value leaves its key out; None stands for an object, which has no text.
        self.values: dict[str, list[str | None]] = {}
        self._readings: dict[tuple[str, Callable[[str], Any]], list[Any]] = {}
        self._value_count = self._char_count = 0
        for key, value in (context or {}).items():
            self._add(str(key), value, depth=1, listed=False)

    def sent(self, key: str) -> list[str | None] | None:
        self.task_was_read |= key == TASK
        return [self.task] if key == TASK else self.values.get(key)

    def read(self, key: str, reader: Callable[[str], Reading | None]) -> list[Reading | None]:
        """The key's values as numbers, paths or the like, worked out once however many conditions ask."""
        readings = self._readings.get((key, reader))
        if readings is None:
            sent = self.sent(key)
            readings = [None] if sent is None else [None if value is None else reader(value) for value in sent]
            self._readings[key, reader] = readings
        return readings

    def _add(self, key: str, value: Any, *, depth: int, listed: bool) -> None:
        self._check_limits(key, value, depth)
        if isinstance(value, dict):
            self.values.setdefault(key, []).append(None)
            for name, member in value.items():
                self._add(f"{key}.{name}", member, depth=depth + 1, listed=False)
        elif isinstance(value, list | tuple):
            self.values.setdefault(key, [])
            for item in value:
                self._add(key, item, depth=depth + 1, listed=True)
        elif value is not None and (text := as_text(value)):
            self.values.setdefault(key, []).append(Item(text) if listed else text)

    def _check_limits(self, key: str, value: Any, depth: int) -> None:
        self._value_count += 1
        self._char_count += len(key) + (len(value) if isinstance(value, str) else 0)
        if depth > MAX_CONTEXT_DEPTH:
            raise ContextError(f"The context is nested more than {MAX_CONTEXT_DEPTH} deep.")
        if self._value_count > MAX_CONTEXT_VALUES:
            raise ContextError(f"The context has more than {MAX_CONTEXT_VALUES:,} values.")
        if self._char_count > MAX_CONTEXT_CHARS:
            raise ContextError(f"The context has more than {MAX_CONTEXT_CHARS:,} characters.")
        if isinstance(value, float) and not math.isfinite(value):
            raise ContextError(f"The context has {value}, which is not a JSON number.")
