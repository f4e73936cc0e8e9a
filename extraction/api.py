from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate
from pydantic import AfterValidator, ConfigDict

from extraction import actions
from extraction.llm.config import LARGE_CONTEXT_TOKENS, command_limits
from extraction.llm.estimate import Estimate
from extraction.llm.plans import Focus, Scope
from extraction.llm.policies import MAX_POLICY_CHARS
from extraction.llm.reading.answers import VerdictName
from extraction.llm.status import ModelStatus, model_status
from extraction.models import Extraction
from insights.rules.text import clean_text
from teams.api_auth import KeyAuth, KeyRequest

router = Router(tags=["Model extractor"], auth=KeyAuth("curate"))

MAX_ANSWER_CHARS = 200_000
MAX_CALLS_AT_ONCE = 32

Name = Annotated[str, Field(max_length=200), AfterValidator(clean_text)]


class ScopeIn(Schema):
    trajectories: list[Annotated[int, Field(ge=1, lt=2**63)]] = Field(
        [], max_length=actions.MAX_CHOSEN, description="Only these. A sample of all if none is named."
    )
    again: bool = Field(False, description="Also read what the model has read before.")
    group: Name = Field("", description="Only this failure group.")
    rule: Name = Field("", description="Propose step rules that enforce this insight.")
    instructions_of: int = Field(0, ge=0, lt=2**63, description="The same for this trajectory's system prompt.")

    def to_scope(self, document: str = "") -> Scope:
        focus = Focus(self.group, self.rule, self.instructions_of, document)
        return Scope(self.trajectories, again=self.again, retry=True, focus=focus)


class CommandIn(Schema):
    model_config = ConfigDict(extra="forbid")

    name: Name = Field(min_length=1, description="What to call it on the page.")
    context_tokens: int = Field(
        default=LARGE_CONTEXT_TOKENS, ge=4000, le=1_000_000, description="A call with its answer."
    )
    calls_at_once: int = Field(default=4, ge=1, le=MAX_CALLS_AT_ONCE)

    def to_command(self) -> actions.Command:
        return actions.Command(self.name, command_limits(self.context_tokens, self.calls_at_once))


class EstimateIn(ScopeIn):
    command: bool = Field(False, description="For a command with the default limits, and not the server's model.")


class ExtractionIn(ScopeIn):
    # A misspelt limit must not pass for none.
    model_config = ConfigDict(extra="forbid")

    max_tokens: int | None = Field(None, ge=1, le=actions.MAX_TOKENS, description="A limit besides the monthly budget.")
    document: str = Field("", max_length=MAX_POLICY_CHARS, description="Propose step rules that enforce this policy.")
    command: CommandIn | None = Field(None, description="The caller fetches and answers the prompts itself.")


class AnswerIn(Schema):
    text: str = Field("", max_length=MAX_ANSWER_CHARS)
    error: str = Field("", max_length=1000, description="Why there is no answer.")


class PassOut(Schema):
    kind: str
    waiting: int
    calls: int
    tokens: int


class EstimateOut(Schema):
    calls: int
    tokens: int
    budget_left: int
    passes: list[PassOut]


class FailedCallOut(Schema):
    kind: str
    trajectories: list[int]
    cause: str


class DoubtOut(Schema):
    trajectory: int = Field(alias="trajectory_id")
    verdict: VerdictName
    note: str


class ExtractionOut(Schema):
    id: int
    state: Literal["queued", "running", "waiting", "done", "stopped", "failed"]
    reason: str
    model: str
    estimated_calls: int
    estimated_tokens: int
    calls: int
    tokens: int
    created: int
    repeated: int
    rewritten: int
    merged: int
    dropped: dict[str, int]
    failed_calls: int
    problems: list[FailedCallOut]
    doubts: list[DoubtOut]
    created_at: datetime


class PromptOut(Schema):
    id: UUID = Field(alias="ticket")
    text: str = Field(alias="prompt.text")


class NextOut(Schema):
    prompt: PromptOut | None
    extraction: ExtractionOut


@router.get("/model", response=ModelStatus)
def get_model(request: KeyRequest) -> ModelStatus:
    """The configured model, and this project's budget for the month."""
    return model_status(request.auth.project)


@router.get("/extractions/estimate", response=EstimateOut)
def estimate_extraction(request: KeyRequest, scope: Query[EstimateIn]) -> Estimate:
    """What an extraction would cost. Nothing is sent to the model."""
    command = CommandIn(name="command").to_command() if scope.command else None
    return actions.estimate_extraction(request.auth.project, scope.to_scope(), command)


@router.post("/extractions", response={202: ExtractionOut})
def start_extraction(request: KeyRequest, body: ExtractionIn) -> Status[Extraction]:
    """Have the model read what it has not read yet. 409 if nothing is left to read or one is under way."""
    key, scope, command = (
        request.auth,
        body.to_scope(body.document),
        body.command.to_command() if body.command else None,
    )
    return Status(
        202, actions.start_extraction(key.project, scope, max_tokens=body.max_tokens, command=command, actor=key.actor)
    )


@router.get("/extractions", response=list[ExtractionOut])
@paginate
def list_extractions(request: KeyRequest) -> QuerySet[Extraction]:
    """Newest first."""
    return request.auth.project.extractions.select_related("job").order_by("-pk")


@router.get("/extractions/{id}", response=ExtractionOut)
def get_extraction(request: KeyRequest, id: int) -> Extraction:
    return actions.find_extraction(request.auth.project, id)


@router.post("/extractions/{id}/stop", response=ExtractionOut)
def stop_extraction(request: KeyRequest, id: int) -> Extraction:
    """What it has found stays, and the next extraction carries on from there."""
    return actions.stop_extraction(request.auth.project, id, actor=request.auth.actor)


@router.post("/extractions/{id}/prompts", response=NextOut)
def next_prompt(request: KeyRequest, id: int) -> dict[str, object]:
    """Take the next prompt of a command's extraction. `prompt` is null while none is ready."""
    project = request.auth.project
    return {"prompt": actions.next_prompt(project, id), "extraction": actions.find_extraction(project, id)}


@router.post("/extractions/{id}/prompts/{prompt}", response={204: None})
def answer_prompt(request: KeyRequest, id: int, prompt: UUID, body: AnswerIn) -> Status[None]:
    """409 if the prompt has been withdrawn, or given to a command that was started later."""
    actions.answer_prompt(request.auth.project, id, prompt, text=body.text, error=body.error)
    return Status(204, None)
