"""The rules that a set of files asks for, each once and as the bank would store it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from common.errors import Refusal, TooLarge
from insights.actions.writing import check_id, fingerprint, id_from
from insights.rules.conditions import ConditionError, parse_condition
from insights.rules.files.entries import EXPORTED, Entry, Problem, RuleFile, Skipped
from insights.rules.files.limits import MAX_BYTES
from insights.rules.files.reading import TOO_LARGE, read_rule_file
from insights.rules.redacting import checked_condition
from insights.rules.secrets import without_secrets
from teams.models import Project
from trajectories.models import UploadFile
from trajectories.scopes import parse_scope
from trajectories.sealing import open_sealed


@dataclass
class Wanted:
    file: str
    entry: Entry
    fingerprint: str
    # The file's own id, or one that follows from the wording.
    id: str
    # The fields that the file speaks of.
    stated: set[str]


@dataclass
class Contents:
    files: list[RuleFile]
    rules: list[Wanted] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def check_size(files: Sequence[UploadFile]) -> None:
    if sum(file.size for file in files) > MAX_BYTES:
        raise TooLarge(TOO_LARGE)


def read_condition(text: str) -> dict[str, Any]:
    """The one that a person gives for all of an import's rules."""
    try:
        return checked_condition(parse_scope(text, "condition"))
    except ConditionError as error:
        raise Refusal(f"The condition is not valid. {error}") from None


def read_sealed(project: Project, files: Sequence[UploadFile], condition: dict[str, Any]) -> Contents:
    read = [read_rule_file(file.name, open_sealed(file).read()) for file in files]
    for file in read if condition else ():
        _limit(file, condition)
    return gather(project, read)


def _limit(file: RuleFile, condition: dict[str, Any]) -> None:
    """Add the import's condition to the rule's own.

    A rule that already includes it, as an exported one does, is left unchanged.
    """
    entries, file.entries = file.entries, []
    for entry in entries:
        both = own = entry.wording.condition or condition
        if condition not in (own, *own.get("all", ())):
            both = {"all": [condition, own]}
        try:
            parse_condition(both)
        except ConditionError as error:
            file.problems.append(Problem(entry.place, f"condition, together with the import's: {error.message}"))
        else:
            file.entries.append(replace(entry, wording=entry.wording.model_copy(update={"condition": both})))


def gather(project: Project, files: list[RuleFile]) -> Contents:
    """Adds to the files' problems and skipped passages what shows only when they are taken together."""
    redactor = project.redactor(personal=False)
    rules: dict[str, Wanted] = {}
    for file in files:
        for entry in file.entries:
            wording = without_secrets(entry.wording, redactor)
            said = fingerprint(wording)
            id = entry.id or id_from(wording, said[:10])
            stored = entry if wording is entry.wording else replace(entry, wording=wording)
            rule = Wanted(file.name, stored, said, id, entry.wording.model_fields_set)
            try:
                check_id(rule.id)
            except Refusal as refusal:
                file.problems.append(Problem(entry.place, f"id: {refusal.detail}"))
                continue
            first = rules.setdefault(rule.id, rule)
            if first is rule:
                continue
            where = first.entry.place if first.file == file.name else f"{first.file}, {first.entry.place}"
            if entry.id and (first.entry.wording, first.entry.status) != (wording, entry.status):
                file.problems.append(Problem(entry.place, f"id: “{entry.id}” is taken by the rule at {where}."))
            else:
                file.skipped.append(Skipped(entry.place, wording.rule, f"Repeats {where}"))
    contents = Contents(files, list(rules.values()))
    _say_why_empty(contents)
    return contents


def _say_why_empty(contents: Contents) -> None:
    """Report each file that gives no rule.

    That is a problem, unless some file gives rules or holds our own export, in which case it is only a warning.
    """
    exported = any(each.reason == EXPORTED for file in contents.files for each in file.skipped)
    for file in contents.files:
        if file.entries or file.problems or not file.skipped:
            continue
        first = file.skipped[0]
        if contents.rules or exported:
            contents.warnings.append(f"{file.name} adds no rule. {first.reason}.")
        else:
            file.problems.append(Problem(first.place, f"The file holds no rule. {first.reason}: “{first.text[:200]}”"))
