"""A condition as the form holds it: rows of key, test and values, or YAML where rows cannot say it."""

import json
import re
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

import yaml
from django.http import QueryDict

from insights.rules.conditions import OPERATORS, ConditionError
from insights.rules.files.entries import Unreadable
from insights.rules.files.yaml_values import load_documents
from insights.rules.redacting import checked_condition

NEGATED = "not "
NEGATIONS = {
    "is": "is not",
    "contains": "does not contain",
    "words": "does not mention",
    "glob": "does not match",
    "domain": "is not in the domain",
    "exists": "is not sent",
}
TESTS = {name: operator.phrase for name, operator in OPERATORS.items()} | {
    NEGATED + name: phrase for name, phrase in NEGATIONS.items()
}
# Commas separate values, except those within a glob's braces.
_VALUE = re.compile(r"(?:\{[^{}]*\}|[^,])+")


class Row(NamedTuple):
    key: str = ""
    test: str = "is"
    values: str = ""

    def clause(self) -> dict[str, Any]:
        name = self.test.removeprefix(NEGATED)
        if self.test not in TESTS:
            raise ConditionError((self.key,), "choose a test.")
        if not self.key:
            raise ConditionError((), f"Say which context key {TESTS[self.test]} “{self.values}”.")
        if name == "exists":
            return {self.key: {name: self.test == name}}
        values = _split(self.values) if OPERATORS[name].takes_list else [self.values]
        if not any(values):
            raise ConditionError((self.key,), "give a value, or remove the row.")
        operand = values[0] if len(values) == 1 else values
        clause = {self.key: operand if name == "is" else {name: operand}}
        return clause if self.test == name else {"not": clause}


@dataclass(frozen=True)
class ConditionDraft:
    rows: tuple[Row, ...] = ()
    match: str = "all"
    # Set while the condition is edited as YAML.
    text: str | None = None

    @classmethod
    def posted(cls, data: QueryDict) -> "ConditionDraft":
        if "condition_text" in data:
            return cls(text=str(data["condition_text"]).replace("\r\n", "\n").strip())
        columns = [map(str.strip, data.getlist(f"condition_{name}")) for name in Row._fields]
        rows = (Row(*cells) for cells in zip_longest(*columns, fillvalue=""))
        match = "any" if data.get("condition_match") == "any" else "all"
        return cls(tuple(row for row in rows if row.key or row.values), match)

    @classmethod
    def of(cls, condition: dict[str, Any]) -> "ConditionDraft":
        match = "any" if set(condition) == {"any"} else "all"
        parts = condition[match] if set(condition) == {match} else [condition]
        groups = [_rows(part) for part in parts]
        # An alternative with two tests is more than one row can say.
        if None in groups or (match == "any" and any(len(rows or ()) > 1 for rows in groups)):
            return cls.as_text(condition)
        return cls(tuple(row for rows in groups for row in rows or ()), match)

    @classmethod
    def as_text(cls, condition: dict[str, Any]) -> "ConditionDraft":
        lines = [f"{_yaml_key(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in condition.items()]
        return cls(text="\n".join(lines))

    def condition(self) -> dict[str, Any]:
        """Raises ConditionError, which says where the mistake is."""
        return checked_condition(self._from_rows() if self.text is None else _read_yaml(self.text))

    def _from_rows(self) -> dict[str, Any]:
        clauses = [row.clause() for row in self.rows]
        joined = {key: test for clause in clauses for key, test in clause.items()}
        fits_one_mapping = len(joined) == len(clauses) and (self.match == "all" or len(clauses) < 2)
        return joined if fits_one_mapping else {self.match: clauses}


def _split(values: str) -> list[str]:
    return [value.strip() for value in _VALUE.findall(values) if value.strip()]


def _yaml_key(key: str) -> str:
    return key if key.isidentifier() and key.lower() not in ("true", "false", "null") else json.dumps(key)


def _read_yaml(text: str) -> Any:
    try:
        documents = load_documents(text)
    except (yaml.YAMLError, Unreadable) as error:
        raise ConditionError((), f"This is not valid YAML: {getattr(error, 'problem', error)}.") from error
    if len(documents) > 1:
        raise ConditionError((), "A condition is one YAML document.")
    if repeated := documents and getattr(documents[0], "repeated", None):
        raise ConditionError((repeated[0],), "is written twice. Put both tests in a list under “all”.")
    return documents[0] if documents else {}


def _rows(condition: dict[str, Any]) -> list[Row] | None:
    """The rows that all have to hold, or None if rows cannot say this."""
    rows: list[Row | None] = []
    for key, written in condition.items():
        if key in ("all", "any"):
            return None
        if key == "not":
            rows.append(_negation(_rows(written)))
        else:
            tests = written if isinstance(written, dict) else {"is": written}
            # Two tests under one key must hold for the same item of a list. Two separate rows would not require that.
            rows.append(_row(key, *next(iter(tests.items()))) if len(tests) == 1 else None)
    return None if None in rows else [row for row in rows if row]


def _negation(rows: list[Row] | None) -> Row | None:
    if rows and len(rows) == 1 and rows[0].test in NEGATIONS and rows[0].test != "exists":
        return rows[0]._replace(test=NEGATED + rows[0].test)
    return None


def _row(key: str, name: str, operand: Any) -> Row | None:
    operator = OPERATORS[name](operand)
    if name == "exists":
        return Row(key, name if operator.wanted else NEGATED + name)
    values = ", ".join(operator.operands)
    survives = "\n" not in values and (not operator.takes_list or _split(values) == operator.operands)
    return Row(key, name, values) if survives else None
