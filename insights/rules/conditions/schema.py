"""The grammar as a JSON Schema, for editors and for programs that write conditions."""

from typing import Any

from insights.rules.conditions.facts import TASK
from insights.rules.conditions.operators import OPERATORS, TASK_OPERATORS, Comparison, Exists, Operator, VersionRange
from insights.rules.limits import MAX_CONDITION_VALUES, MAX_KEY_CHARS, MAX_OPERAND_CHARS


def condition_schema() -> dict[str, Any]:
    scalar = {"type": ["string", "number", "boolean"], "minLength": 1, "maxLength": MAX_OPERAND_CHARS}
    part = {"$ref": "#/$defs/condition", "minProperties": 1}
    parts = {"type": "array", "items": part, "minItems": 1}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Condition",
        "description": "Tests on the caller's context. All entries must hold.",
        "$ref": "#/$defs/condition",
        "$defs": {
            "condition": {
                "type": "object",
                "propertyNames": {"minLength": 1, "maxLength": MAX_KEY_CHARS},
                "properties": {"all": parts, "any": parts, "not": part, TASK: _operators(TASK_OPERATORS)},
                "additionalProperties": {"anyOf": [{"$ref": "#/$defs/values"}, _operators(tuple(OPERATORS))]},
            },
            "values": {
                "anyOf": [scalar, {"type": "array", "items": scalar, "minItems": 1, "maxItems": MAX_CONDITION_VALUES}]
            },
        },
    }


def _operators(names: tuple[str, ...]) -> dict[str, Any]:
    properties = {name: {"description": OPERATORS[name].help, **_operand(OPERATORS[name])} for name in names}
    return {"type": "object", "properties": properties, "additionalProperties": False, "minProperties": 1}


def _operand(operator: type[Operator]) -> dict[str, Any]:
    if issubclass(operator, Comparison):
        return {"type": ["number", "string"]}
    if operator is VersionRange:
        return {"type": "string"}
    if operator is Exists:
        return {"enum": [True, False, "true", "false"]}
    return {"$ref": "#/$defs/values"}
