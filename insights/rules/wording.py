"""What one revision of an insight says, and whom it is for. Forms, the API and rule files all validate with this."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from insights.rules import limits
from insights.rules.calls import Call
from insights.rules.conditions import Facts
from insights.rules.redacting import checked_condition, holds_secret
from insights.rules.suggestions import did_you_mean, spell_place
from insights.rules.text import clean_json, clean_text
from m2client.steps.rules import Action
from m2client.steps.validation import validated
from m2client.steps.values import plain


def _cleaned(value: Any) -> Any:
    return clean_text(value) if isinstance(value, str) else value


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _step(value: Any) -> dict[str, Any]:
    return {} if value is None or value == {} else validated(value)


Step = Annotated[dict[str, Any], BeforeValidator(_step)]
Clean = BeforeValidator(_cleaned)
Example = Annotated[str, Field(max_length=limits.MAX_EXAMPLE_CHARS), Clean]
Name = Annotated[str, Field(max_length=limits.MAX_NAME_CHARS), Clean]
Names = Annotated[list[Name], Field(max_length=limits.MAX_RELATED_RULES), AfterValidator(_distinct)]


class RuleTest(BaseModel):
    """A task and context that must, or must not, get the rule. With a `call`, what the rule must do at that call."""

    model_config = ConfigDict(extra="forbid")

    task: Annotated[str, Field(max_length=limits.MAX_TEST_TASK_CHARS), Clean] = ""
    context: dict[str, Any] = {}
    served: bool = True
    # Left out when empty, so that a test of a query is stored as it always was.
    call: dict[str, Any] | None = Field(default=None, exclude_if=lambda call: call is None)
    action: Action | None = Field(default=None, exclude_if=lambda action: action is None)

    @field_validator("context")
    @classmethod
    def _check_context(cls, context: dict[str, Any]) -> dict[str, Any]:
        Facts("", context)
        return clean_json(context)

    @field_validator("call")
    @classmethod
    def _check_call(cls, given: dict[str, Any] | None) -> dict[str, Any] | None:
        if given is None:
            return None
        call = clean_json(plain(Call.model_validate(given).model_dump(exclude_defaults=True)))
        if not call.keys() & {"tool", "reply"}:
            raise ValueError("give the `tool` that is called or, for a rule at the finish, the agent's `reply`.")
        if len(json.dumps(call, ensure_ascii=False)) > limits.MAX_TEST_CALL_CHARS:
            raise ValueError(f"may have {limits.MAX_TEST_CALL_CHARS:,} characters.")
        return call

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.call is None) != (self.action is None):
            raise ValueError("a test of a step needs both a `call` and the `action` that it expects.")
        if self.call and not self.served:
            raise ValueError("`served` is for a query. For a call that must go ahead, write `action: allow`.")
        if not (self.call or self.task):
            raise ValueError("task: cannot be empty.")
        return self


class Wording(BaseModel):
    model_config = ConfigDict(extra="forbid")

    trigger: Annotated[str, Field(max_length=limits.MAX_TRIGGER_CHARS), Clean] = ""
    rule: Annotated[str, Field(min_length=1, max_length=limits.MAX_RULE_CHARS), Clean]
    category: Annotated[str, Field(max_length=limits.MAX_CATEGORY_CHARS), Clean] = ""
    examples: Annotated[list[Example], Field(max_length=limits.MAX_EXAMPLES), AfterValidator(_distinct)] = []
    condition: dict[str, Any] = {}
    always: bool = False
    general: bool = False
    step: Step = {}
    priority: Annotated[int, Field(ge=-limits.MAX_PRIORITY, le=limits.MAX_PRIORITY)] = 0
    supersedes: Names = []
    conflicts: Names = []
    expires: date | None = None
    tests: Annotated[list[RuleTest], Field(max_length=limits.MAX_RULE_TESTS)] = []

    @field_validator("condition")
    @classmethod
    def _check_condition(cls, condition: dict[str, Any]) -> dict[str, Any]:
        return checked_condition(condition)

    @field_validator("category")
    @classmethod
    def _check_category(cls, category: str) -> str:
        if holds_secret(category):
            raise ValueError("looks like a secret. Name a kind of rule, such as payments.")
        return category

    @property
    def is_bare(self) -> bool:
        """Whether the wording has nothing that says which tasks it is for."""
        return not (self.trigger or self.examples or self.always or self.step)

    def as_new(self) -> "Wording":
        """A new bare rule is general, unless its author says otherwise: hardly any task is like its text alone."""
        by_default = self.is_bare and "general" not in self.model_fields_set
        return self.model_copy(update={"general": True}) if by_default else self

    @classmethod
    def as_stored(cls, row: Mapping[str, Any]) -> "Wording":
        """Build a wording from stored fields, without validating them again."""
        fields = {name: row[name] for name in cls.model_fields}
        fields["tests"] = [RuleTest.model_construct(**test) for test in row["tests"]]
        return cls.model_construct(**fields)


def describe_errors(error: ValidationError) -> list[str]:
    """One line for each mistake, beginning with its place."""
    lines = []
    for mistake in error.errors():
        place, message = mistake["loc"], mistake["msg"]
        if cause := mistake.get("ctx", {}).get("error") if mistake["type"] == "value_error" else None:
            place, message = place + getattr(cause, "place", ()), getattr(cause, "message", str(cause))
        elif mistake["type"] == "extra_forbidden":
            fields = (Wording if len(place) == 1 else Call if "call" in place[:-1] else RuleTest).model_fields
            message = f"unknown field.{did_you_mean(str(place[-1]), fields)}"
        elif mistake["type"] in ("missing", "string_too_short"):
            message = "cannot be empty."
        lines.append(f"{spell_place(place)}: {message}" if place else message)
    return lines
