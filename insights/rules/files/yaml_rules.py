import re
from itertools import pairwise

import yaml

from insights.rules.files.entries import Entry, Problem, Reading, Skipped
from insights.rules.files.records import read_records
from insights.rules.files.yaml_values import load_documents

_FIRST_ITEM = re.compile(r"\A(?:[ \t]*(?:#.*|---|%YAML.*|rules:)?\n)*+( *)-\s")


def read_yaml(text: str) -> Reading:
    try:
        documents = load_documents(text)
    except yaml.YAMLError as error:
        yield from _read_each_rule(text, error)
    else:
        for document in documents:
            yield from read_records(document)


def _read_each_rule(text: str, error: yaml.YAMLError) -> Reading:
    """One rule's bad syntax should not cost the others, so a plain list is read an item at a time."""
    if not (first := _FIRST_ITEM.match(text)):
        yield _syntax_problem(error, 0)
        return
    starts = [item.start() for item in re.finditer(rf"(?m)^{first[1]}-\s", text)]
    found: list[Entry | Problem | Skipped] = []
    lines_above = text.count("\n", 0, starts[0])
    for start, end in pairwise([*starts, len(text)]):
        try:
            found += read_records(load_documents(text[start:end])[0], lines_above=lines_above)
        except yaml.YAMLError as item_error:
            found.append(_syntax_problem(item_error, lines_above))
        lines_above += text.count("\n", start, end)
    yield from found
    if not any(isinstance(each, Problem) for each in found):
        yield _syntax_problem(error, 0)


def _syntax_problem(error: yaml.YAMLError, lines_above: int) -> Problem:
    mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
    cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
    hint = "Indent with spaces, and put quotes around text that holds “: ” or starts with a sign."
    return Problem(f"line {lines_above + mark.line + 1}" if mark else "", f"This is not valid YAML: {cause}. {hint}")
