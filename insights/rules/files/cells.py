"""A rule's fields as people type them into a spreadsheet."""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import yaml
from dateutil import parser as dates

from insights.rules.files.entries import Entry, Problem, Unreadable, entry_from
from insights.rules.files.globs import glob_condition, split_globs
from insights.rules.files.yaml_values import load_documents
from m2client.steps.validation import KEYS

_YES = {"true", "yes", "y", "1", "x", "on", "✓", "wahr", "ja", "vrai", "oui", "sí", "verdadero"}
_NO = {"false", "no", "n", "0", "off", "falsch", "nein", "faux", "non", "falso"}
# A table that was copied out of a chat ends with its code fence.
_BLANK = {"", "-", "–", "—", "n/a", "#n/a", "na", "null", "none", "nan", "\\n", "```"}
_PRIORITY_WORDS = {"critical": 2, "high": 1, "medium": 0, "normal": 0, "low": -1}
# Text that is pasted into a sheet brings these along, and a command or a YAML key breaks on them.
_NO_BREAK_SPACES = str.maketrans("\xa0\u202f", "  ")
MAX_DATE_CHARS = 60
_STEP_KEY = re.compile(rf"""(?:^|[{{,])[ "']*(?:{"|".join(KEYS)})["']? ?:""", re.MULTILINE)


def _flag(text: str) -> bool:
    if text.casefold() not in _YES | _NO:
        raise ValueError("write yes or no.")
    return text.casefold() in _YES


def _priority(text: str) -> int | str:
    return _PRIORITY_WORDS.get(text.casefold(), re.sub(r"[.,]0{1,2}$", "", text).replace("−", "-"))


def read_day(text: str) -> date:
    year_first, dotted = re.match(r"\d{4}", text), re.match(r"\d{1,2}\.\d", text)
    orders = [False] if year_first else [True] if dotted else [True, False]
    # Parsing with two different defaults reveals whether a part of the date was left out.
    defaults = [datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03")]
    try:
        days = {
            dates.parse(text[:MAX_DATE_CHARS], default=default, dayfirst=order, ignoretz=True).date()
            for order in orders
            for default in defaults
        }
    except (ValueError, ArithmeticError):
        raise ValueError("this is not a date. Write it as 2027-06-30.") from None
    if len(days) > 1:
        raise ValueError("this could be more than one day. Write it as 2027-06-30.")
    return days.pop()


def _structure(text: str) -> Any:
    try:
        [value] = load_documents(text)
    except (yaml.YAMLError, Unreadable, ValueError):
        raise ValueError("write it as YAML or JSON, such as {region: [de, fr]}.") from None
    return value


def _step(text: str) -> Any:
    try:
        return _structure(text)
    except ValueError:
        raise ValueError(
            "write it as YAML or JSON, such as {at: before, tool: refund, if: 'args.amount > 9'}."
        ) from None


def is_blank(cell: str) -> bool:
    return cell.strip().casefold() in _BLANK


def is_step(value: Any) -> bool:
    """Other people's sheets and banks have a "step" or "steps" that counts or lists things to do."""
    if isinstance(value, dict):
        return not value.keys().isdisjoint(KEYS)
    return isinstance(value, str) and bool(_STEP_KEY.search(value))


def _lines(text: str) -> Any:
    if text.startswith("[") and text.endswith("]"):
        return _structure(text)
    return [line.strip().removeprefix("- ") for line in re.split(r"[\n;|]", text)]


def _names(text: str) -> Any:
    return _lines(text if text.startswith("[") else text.replace(",", "\n"))


_READERS: dict[str, Callable[[str], Any]] = {
    "always": _flag,
    "general": _flag,
    "step": _step,
    "step.early": _flag,
    "enabled": _flag,
    "priority": _priority,
    "expires": read_day,
    "condition": _structure,
    "tests": _structure,
    "examples": _lines,
    "supersedes": _names,
    "conflicts": _names,
    "globs": split_globs,
}


def entry_from_cells(place: str, cells: dict[str, Any]) -> Entry | Problem:
    fields = {}
    for name, cell in cells.items():
        if not isinstance(cell, str):
            fields[name] = cell
        elif not is_blank(text := cell.translate(_NO_BREAK_SPACES).strip()):
            try:
                fields[name] = _READERS.get(name, str)(text)
            except ValueError as error:
                return Problem(place, f"{name}: “{text[:200]}”: {error}")
    # A bare number counts rows. As an id, it would let one sheet overwrite the rules of another.
    if re.fullmatch(r"[\d.,]+", str(fields.get("id"))):
        del fields["id"]
    if fields.pop("enabled", True) is False:
        fields["status"] = "retired"
    if step := {key: fields.pop(f"step.{key}") for key in KEYS if f"step.{key}" in fields}:
        if "step" in fields:
            return Problem(place, "step: give it in one column or in a column for each key, not both.")
        fields["step"] = step
    globs = fields.pop("globs", None) or []
    if not isinstance(globs, list):
        return Problem(place, "globs: must be a list of file patterns.")
    if paths := glob_condition(map(str, globs)):
        fields["condition"] = {"all": [fields["condition"], paths]} if fields.get("condition") else paths
    return entry_from(place, fields)
