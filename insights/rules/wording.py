"""What one revision of an insight says, and whom it is for."""

from datetime import date
from typing import Any

from pydantic import BaseModel, ConfigDict


class RuleTest(BaseModel):
    """A task and context that must, or must not, get the rule."""

    task: str
    context: dict[str, Any] = {}
    served: bool = True


class Wording(BaseModel):
    model_config = ConfigDict(extra="forbid")

    trigger: str = ""
    rule: str
    category: str = ""
    examples: list[str] = []
    condition: dict[str, Any] = {}
    always: bool = False
    priority: int = 0
    supersedes: list[str] = []
    conflicts: list[str] = []
    expires: date | None = None
    tests: list[RuleTest] = []
