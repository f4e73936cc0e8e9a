"""The model's answer. It is always checked here, since some servers ignore the schema."""

import json
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from extraction.llm.protocols.connection import Reply
from extraction.llm.reading.passes import Pass

VerdictName = Literal["cause_not_visible", "label_wrong", "label_partly_wrong"]
VERDICTS = get_args(VerdictName)


class BadAnswer(ValueError):
    """The message is for both the model and people, and quotes nothing."""


class _Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Suggestion(_Lenient):
    trigger: str
    rule: str
    category: str | None = None
    why: str | None = None
    steps: list[str] | str | None = None
    quote: str | None = None
    reach: str | None = None
    scope: str | None = None
    examples: list[str] | None = None
    # Checked later, so that a bad one does not cost the whole answer.
    step: Any = None
    same_as: str | None = None
    better: bool | None = None
    draft: str | None = None


class Doubt(_Lenient):
    run: str
    verdict: str
    note: str | None = None


class Merge(_Lenient):
    keep: str
    same: list[str] = []
    trigger: str | None = None
    rule: str | None = None


class Answer(BaseModel):
    rules: list[Suggestion] = []
    doubts: list[Doubt] | None = None
    merges: list[Merge] = []


def answer_schema(reading: Pass) -> dict[str, Any]:
    text = {"type": "string"}
    if not reading.fields:
        return _object(merges=_list(_object(keep=text, same=_list(text), trigger=text, rule=text)))
    flag = {"type": "boolean"}
    step = {"at": _choice("before", "after", "error", "finish"), "tool": text, "if": text}
    special = {
        "category": _choice(*reading.categories),
        "steps": _list(text),
        "reach": _choice("similar", "general"),
        "scope": _choice("here", "anywhere"),
        "examples": _list(text),
        "step": {"anyOf": [_object(**step, then=_choice("pause", "remind"), early=flag), {"type": "null"}]},
        "better": flag,
    }
    rules = _list(_object(**{name: special.get(name, text) for name in reading.fields}))
    doubts = _list(_object(run=text, verdict=_choice(*VERDICTS), note=text))
    return _object(rules=rules, doubts=doubts) if reading.takes_doubts else _object(rules=rules)


def answer_form(schema: dict[str, Any]) -> Any:
    """The schema as an example, for servers and commands that take none."""
    schema = schema.get("anyOf", [schema])[0]
    if schema["type"] == "object":
        return {name: answer_form(each) for name, each in schema["properties"].items()}
    return [answer_form(schema["items"])] if schema["type"] == "array" else schema["type"] == "string" and "..."


def _object(**properties: Any) -> dict[str, Any]:
    # OpenAI's strict mode needs every property required, and both providers need others forbidden.
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": item}


def _choice(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


def read_answer(reply: Reply, schema: dict[str, Any]) -> Answer:
    # Local reasoning models think aloud first, and many models put a sentence or a fence around their JSON.
    text = reply.text.rpartition("</think>")[2]
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))
        answer = Answer.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadAnswer(f"{'.'.join(map(str, first['loc'])) or 'the answer'}: {first['msg'].lower()}") from None
    except (ValueError, RecursionError):
        raise BadAnswer("it was cut off at the token limit" if reply.cut_off else "it is not valid JSON") from None
    if answer.model_fields_set.isdisjoint(schema["required"]):
        raise BadAnswer(f"{schema['required'][0]}: field required")
    return answer
