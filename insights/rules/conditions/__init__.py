"""A small, closed grammar of tests on the caller's context. docs/rules.md defines it."""

from insights.rules.conditions.facts import ContextError, Facts
from insights.rules.conditions.index import UNCONDITIONAL, ConditionIndex
from insights.rules.conditions.operators import OPERATORS
from insights.rules.conditions.parsing import (
    ConditionError,
    compared_values,
    condition_keys,
    matches,
    parse_condition,
    same_value,
    top_level_keys,
)
from insights.rules.conditions.schema import condition_schema
from insights.rules.conditions.tree import Condition
from insights.rules.conditions.words import Clause, describe_condition, explain_condition

__all__ = [
    "OPERATORS",
    "UNCONDITIONAL",
    "Clause",
    "Condition",
    "ConditionError",
    "ConditionIndex",
    "ContextError",
    "Facts",
    "compared_values",
    "condition_keys",
    "condition_schema",
    "describe_condition",
    "explain_condition",
    "matches",
    "parse_condition",
    "same_value",
    "top_level_keys",
]
