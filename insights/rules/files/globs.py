"""File patterns as editors write them, and the condition that means the same."""

import re
from collections.abc import Iterable
from typing import Any

EVERY_FILE = {"*", "**", "**/*", "**/**"}
# A comma separates patterns, except inside braces.
_PATTERN = re.compile(r"(?:\{[^{}\n]*\}|[^,\n])+")


def split_globs(text: str) -> list[str]:
    text = text.strip()
    listed = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    return [glob for each in _PATTERN.findall(listed) if (glob := each.strip().removeprefix("- ").strip("\"'` "))]


def glob_condition(globs: Iterable[str]) -> dict[str, Any]:
    globs = list(globs)
    wanted = [glob for glob in globs if not glob.startswith("!")]
    condition: dict[str, Any] = {}
    if wanted and EVERY_FILE.isdisjoint(wanted):
        condition["path"] = {"glob": wanted}
    if excluded := [glob[1:] for glob in globs if glob.startswith("!")]:
        condition["not"] = {"path": {"glob": excluded}}
    return condition


def condition_globs(condition: dict[str, Any]) -> list[str] | None:
    """The patterns that say all that the condition says, or None if patterns cannot."""
    match condition:
        case {"path": {"glob": globs} as path} if len(condition) == len(path) == 1:
            return [globs] if isinstance(globs, str) else globs
    return None if condition else []
