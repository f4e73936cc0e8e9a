"""The settings above a Cursor, Copilot, Windsurf or Claude rule file."""

import re
from dataclasses import dataclass, field
from typing import Any

from insights.rules.files.entries import Unreadable
from insights.rules.files.globs import glob_condition, split_globs

_OPENING = re.compile(r"\s*---[ \t]*\n(?=(?:#.*\n|\n)*+[\w-]+ *:|---)")
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_SETTING = re.compile(r"^([\w-]+) *:(.*(?:\n(?:[ \t\-\]#].*|(?=\n)))*+)", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|[ \t])#.*", re.MULTILINE)


@dataclass
class FrontMatter:
    description: str = ""
    always: bool = False
    condition: dict[str, Any] = field(default_factory=dict)


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """The body keeps its line numbers. Cursor writes `globs: **/*.py`, which no YAML parser reads."""
    if not (opening := _OPENING.match(text)):
        return FrontMatter(), text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Unreadable("The settings that begin here are not closed with a line of ---.", "line 1")
    block = text[opening.end() : closing.start()]
    settings = {name.casefold(): _COMMENT.sub("", value).strip() for name, value in _SETTING.findall(block)}
    always = settings.get("alwaysapply", "").strip("\"'").casefold() == "true" or settings.get("trigger") == "always_on"
    globs = [glob for name in ("globs", "applyto", "paths") for glob in split_globs(settings.get(name, ""))]
    front = FrontMatter(
        description=" ".join(settings.get("description", "").lstrip(">|-").split()).strip("\"'"),
        always=always,
        # Cursor passes over the globs of a rule that always applies.
        condition={} if always else glob_condition(glob for glob in globs if glob not in ("null", "~")),
    )
    return front, "\n" * text.count("\n", 0, closing.end()) + text[closing.end() :]
