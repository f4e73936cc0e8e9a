"""The values in a call's arguments, and how two calls differ."""

import re
from collections import defaultdict
from typing import Any

MAX_VALUES = 200
# An id that says what it is the id of, such as `store_credit_81`.
_NAMED_ID = re.compile(r"([a-z]{3,20}(?:_[a-z]{2,20}){0,2})_\d+")


def values_by_name(arguments: Any) -> dict[str, list[str]]:
    """Each plain value under the innermost name that it has."""
    values = defaultdict(list)
    waiting = [("", arguments)]
    for name, value in waiting:
        if len(waiting) > MAX_VALUES and isinstance(value, dict | list):
            continue
        if isinstance(value, dict):
            waiting += list(value.items())[:MAX_VALUES]
        elif isinstance(value, list):
            waiting += [(name, item) for item in value[:MAX_VALUES]]
        elif name.isidentifier() and name != "element":  # Readers add that one to a browser's calls.
            values[name].append(str(value))
    return dict(values)


def sort_of(value: str) -> str:
    """ "store credit" for `store_credit_81`, and "" for a value that does not say."""
    named = _NAMED_ID.fullmatch(value)
    return named[1].replace("_", " ") if named else ""
