"""From a condition as written to its tree. A mistake is refused with its place and a suggestion."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from insights.rules.conditions.facts import TASK, Facts, as_text
from insights.rules.conditions.operators import OPERATORS, TASK_OPERATORS, Exists, Is, IsIdentifier, Operator
from insights.rules.conditions.tree import Condition, Group, KeyTest, Not, Presence
from insights.rules.limits import MAX_CONDITION_CLAUSES, MAX_CONDITION_DEPTH, MAX_CONDITION_VALUES, MAX_KEY_CHARS
from insights.rules.suggestions import Place, did_you_mean, spell_place
from insights.rules.text import clean_text

# Two users' identifiers may differ in letter case alone, and one must not get the other's rules.
_IDENTIFIER_KEY = re.compile(r"(?i:(^|[._-])(user|id|ids|uid))$|[a-z]I[dD]s?$")
_COMPARISON_AS_TEXT = re.compile(r"(>=|<=|>|<) *\d[\d.]*")
_SIGNS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
# What people bring from other rule languages.
_SYNONYMS = {
    **_SIGNS,
    **dict.fromkeys(["eq", "equals", "in", "==", "=", "any", "one_of"], "is"),
    **dict.fromkeys(["regex", "matches", "match", "like", "pattern", "startswith", "prefix"], "glob"),
    **dict.fromkeys(["endswith", "suffix", "host"], "domain"),
    **dict.fromkeys(["mentions", "keywords"], "words"),
    "min": "gte",
    "max": "lte",
    "semver": "version",
    "includes": "contains",
    "has": "contains",
}
_NEGATIONS = {"not", "ne", "neq", "!=", "nin", "not_in", "notin", "is_not"}
_CONNECTIVES = {"and": "all", "or": "any", "allof": "all", "anyof": "any", "all": "all", "any": "any", "not": "not"}


class ConditionError(ValueError):
    def __init__(self, place: Place, message: str) -> None:
        super().__init__(f"{spell_place(place)}: {message}" if place else message)
        self.place, self.message = place, message


def parse_condition(condition: Mapping[str, Any]) -> Condition:
    return Group((), is_any=False) if condition == {} else _Parser().condition(condition, (), depth=1)


def matches(condition: Mapping[str, Any], facts: Facts) -> bool:
    return parse_condition(condition).evaluate(facts) is True


def same_value(key: str, one: object, other: object) -> bool:
    """Whether equality under this context key takes the two for one."""
    read = (IsIdentifier if _IDENTIFIER_KEY.search(key) else Is).read
    return read(as_text(one)) == read(as_text(other))


def condition_keys(condition: Mapping[str, Any]) -> set[str]:
    """The context keys that a condition reads."""
    return _keys(parse_condition(condition)) - {TASK}


def top_level_keys(condition: Mapping[str, Any]) -> list[str]:
    """The keys of a context that may hold what a condition reads, and `task` if it reads that.

    A context may give `user.id` under that very key, or inside `user`.
    """
    paths = [key.split(".") for key in _keys(parse_condition(condition))]
    return sorted({".".join(path[: end + 1]) for path in paths for end in range(len(path))})


def compared_values(condition: Mapping[str, Any]) -> Iterator[tuple[str, str, bool]]:
    """Each value that a condition names, with its key, and whether a caller's value must equal it."""
    for test in _tests(parse_condition(condition)):
        for operator in test.operators if isinstance(test, KeyTest) else ():
            yield from ((test.key, value, isinstance(operator, Is)) for value in operator.operands)


def _keys(node: Condition) -> set[str]:
    return {test.key for test in _tests(node)}


def _tests(node: Condition) -> Iterator[KeyTest | Presence]:
    if isinstance(node, Group):
        for part in node.parts:
            yield from _tests(part)
    elif isinstance(node, Not):
        yield from _tests(node.part)
    else:
        yield node


def _group(parts: list[Condition], *, is_any: bool = False) -> Condition:
    return parts[0] if len(parts) == 1 else Group(tuple(parts), is_any)


class _Parser:
    def __init__(self) -> None:
        self.clause_count = self.value_count = 0

    def condition(self, written: Any, place: Place, depth: int) -> Condition:
        if depth > MAX_CONDITION_DEPTH:
            raise ConditionError(place, f"is nested more than {MAX_CONDITION_DEPTH} deep.")
        if not isinstance(written, Mapping) or not written:
            raise ConditionError(place, "needs keys and their tests, such as {plan: enterprise}.")
        return _group([self.clause(key, value, (*place, str(key)), depth) for key, value in written.items()])

    def clause(self, key: Any, written: Any, place: Place, depth: int) -> Condition:
        self.clause_count += 1
        if self.clause_count > MAX_CONDITION_CLAUSES:
            raise ConditionError(
                place, f"a condition has at most {MAX_CONDITION_CLAUSES} clauses. Use lists of values."
            )
        if not isinstance(key, str) or not 0 < len(key) <= MAX_KEY_CHARS or key != clean_text(key):
            raise ConditionError(place, f"a key is 1 to {MAX_KEY_CHARS} visible characters with no space around them.")
        if key == "not":
            return Not(self.condition(written, place, depth + 1))
        if key in ("all", "any"):
            if not isinstance(written, list) or not written:
                raise ConditionError(place, "needs a list of conditions, such as [{plan: pro}, {region: de}].")
            parts = [self.condition(part, (*place, number), depth + 1) for number, part in enumerate(written)]
            return _group(parts, is_any=key == "any")
        if meant := _CONNECTIVES.get(key.casefold().lstrip("$")):
            raise ConditionError(place, f"is not part of the grammar. Did you mean “{meant}”?")
        return self.key_test(key, written, place)

    def key_test(self, key: str, written: Any, place: Place) -> Condition:
        if key == TASK and not (isinstance(written, Mapping) and set(written) <= set(TASK_OPERATORS)):
            raise ConditionError(place, "is tested with “words” or “contains”, such as {words: [refund, gift card]}.")
        if not isinstance(written, Mapping):
            if isinstance(written, str) and (sign := _COMPARISON_AS_TEXT.fullmatch(written)):
                meant = f'{{{_SIGNS[sign[1]]}: {written.lstrip("<>= ")}}} or {{version: "{written}"}}'
                raise ConditionError(place, f"would be compared as text. Write {meant}; for that text, use “is”.")
            return KeyTest(key, (self.operator(key, Is, written, place),))
        if not written:
            raise ConditionError(place, "has no test. Give a value, or write {exists: true}.")
        operators = []
        for name, operand in written.items():
            if name not in OPERATORS:
                raise ConditionError((*place, str(name)), _unknown_operator(key, str(name)))
            operators.append(self.operator(key, OPERATORS[name], operand, (*place, name)))
        parts: list[Condition] = [Presence(key, each.wanted) for each in operators if isinstance(each, Exists)]
        if on_values := tuple(each for each in operators if not isinstance(each, Exists)):
            parts.append(KeyTest(key, on_values))
        return _group(parts)

    def operator(self, key: str, kind: type[Operator], operand: Any, place: Place) -> Operator:
        self.value_count += len(operand) if isinstance(operand, list) else 1
        if self.value_count > MAX_CONDITION_VALUES:
            raise ConditionError(place, f"a condition has at most {MAX_CONDITION_VALUES:,} values.")
        try:
            return (IsIdentifier if kind is Is and _IDENTIFIER_KEY.search(key) else kind)(operand)
        except ValueError as error:
            raise ConditionError(place, str(error)) from None


def _unknown_operator(key: str, name: str) -> str:
    name = clean_text(name[:MAX_KEY_CHARS])
    plain = name.casefold().lstrip("$")
    if plain in _NEGATIONS:
        return f"“not” goes around the key. Write not: {{{key}: …}}."
    hint = f" Did you mean “{_SYNONYMS[plain]}”?" if plain in _SYNONYMS else did_you_mean(plain, OPERATORS)
    return f"unknown operator “{name}”." + (
        hint or f" For a nested key, write “{key}.{name}”. The operators are {', '.join(OPERATORS)}."
    )
