"""What an agent asks, and what it gets."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, model_validator

from insights.rules.calls import Call
from insights.rules.explanation import Explanation
from m2client.steps.rules import Action, At

DEFAULT_K = 5
MAX_K = 100
MAX_TASK_CHARS = 1_000_000
MAX_CALLER_CHARS = 200
MAX_EXPLAINED = 50
MAX_EXCLUDED = 5000
MAX_NUMBER = 2**31 - 2


class Caller(BaseModel):
    """Who asks, which decides the release and the rules whose conditions are met."""

    model_config = ConfigDict(extra="forbid")

    task: str = Field(default="", max_length=MAX_TASK_CHARS, description="The run's task, in the user's words.")
    context: dict[str, Any] | None = Field(default=None, description="Facts about the caller, which conditions test.")
    channel: str | None = Field(default=None, max_length=50, description="`production` unless given.")
    release: int | None = Field(default=None, ge=0, le=MAX_NUMBER, description="Pins a release, whatever the channel.")
    caller: str | None = Field(
        default=None,
        max_length=MAX_CALLER_CHARS,
        description="Keeps one user or run on one side of a rollout or experiment.",
    )


class RunningCaller(Caller):
    started_on: int | None = Field(
        default=None,
        description="The `release` of the run's first answer. While two releases are being compared, it keeps a run "
        "that names no caller on its side.",
    )
    paths: bool = Field(
        default=False,
        description="Also count as step rules those whose condition tests a `path` that the context lacks. Each fires "
        "at a call that names a matching file.",
    )


class Query(RunningCaller):
    # Without an example, the API reference makes one up, with a channel called "string".
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"task": "I want a refund for my order", "context": {"region": "de"}}]}
    )

    task: str = Field(max_length=MAX_TASK_CHARS, description="What the agent is about to do, in the user's words.")
    k: int = Field(
        default=DEFAULT_K, ge=0, le=MAX_K, description="The most rules to serve, not counting `always` rules."
    )
    max_tokens: int | None = Field(default=None, ge=0, le=MAX_NUMBER, description="The most that `prompt` may take.")
    steps: bool = Field(
        default=False,
        description="Give step rules as `step_rules`. Only those that are `early` also compete for the `k` places.",
    )
    exclude: Annotated[list[str], Field(max_length=MAX_EXCLUDED)] | None = Field(
        default=None, description="The ids of rules that the run already has. They are left out."
    )
    continues: UUID | None = Field(
        default=None,
        description="For a later turn, the run's `retrieval_id`. The rules are added to that retrieval, so the run is "
        "counted once and stays on its side of an experiment. Rules in `exclude` keep their places among the `k`, and "
        "no `step_rules` are given again.",
    )
    renew_steps: bool = Field(default=False, description="With `continues`, give the `step_rules` as they now stand.")
    explain: bool | Annotated[list[str], Field(max_length=MAX_EXPLAINED)] | None = Field(
        default=False, description="Say why rules were served or not: `true` for the nearest, or a list of ids."
    )


class StepRulesQuery(RunningCaller):
    model_config = ConfigDict(json_schema_extra={"examples": [{"context": {"region": "de"}}]})

    version: str | None = Field(default=None, description="From the last answer.")


class StepCheck(Call, RunningCaller):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"at": "before", "tool": "refund", "arguments": {"amount": 900}}]}
    )

    at: At

    @model_validator(mode="after")
    def _completed(self) -> Self:
        if not self.tool and self.at != "finish":
            raise ValueError(f"tool: name the tool that is called. A check at {self.at!r} is about a call.")
        self.task = self.task or next((step.text for step in self.steps if step.role == "user" and step.text), "")
        return self


@dataclass(slots=True)
class ServedInsight:
    id: str
    revision: int
    trigger: str
    rule: str
    category: str
    # None for an `always` rule, which is not ranked.
    score: float | None
    always: bool
    expires: date | None


@dataclass(slots=True)
class FiredRule:
    id: str
    revision: int
    trigger: str
    rule: str
    step: dict[str, Any]


@dataclass(slots=True)
class ServedStepRule(FiredRule):
    expires: date | None
    # The top-level context keys that its condition tests, and "task" if it tests the task.
    context_keys: list[str]


@dataclass(slots=True)
class Answer:
    # None when nothing is recorded.
    retrieval_id: str | None
    release: int
    stale: bool
    insights: list[ServedInsight]
    prompt: str
    explanations: list[Explanation]
    # Empty unless the query has `steps`.
    step_rules: list[ServedStepRule]


@dataclass(slots=True)
class StepRulesAnswer:
    version: str
    # None while the caller's `version` is still right.
    step_rules: list[ServedStepRule] | None


@dataclass(slots=True)
class CheckAnswer:
    action: Action
    insights: list[FiredRule]
    prompt: str
