"""What an extraction is about, and what each of its calls is to show. A plan holds ids and no text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from django.db.models import QuerySet

from teams.models import Project
from trajectories.groups import in_failure_group
from trajectories.models import Trajectory


class Focus(msgspec.Struct, frozen=True, omit_defaults=True):
    """At most one is given. With none, the extraction is about all of the project's runs."""

    # A failure group's id.
    group: str = ""
    # Words to make enforceable: an insight's id, the run whose system prompt it is, or a redacted document.
    rule: str = ""
    instructions_of: int = 0
    document: str = ""

    @property
    def is_policy(self) -> bool:
        return bool(self.rule or self.instructions_of or self.document)


@dataclass(frozen=True)
class Scope:
    """Which of a project's trajectories to read."""

    # A sample of all if none is named.
    chosen: Sequence[int] = ()
    # Also what has been read before.
    again: bool = False
    # Also what calls have failed on.
    retry: bool = False
    last_trajectory: int | None = None
    focus: Focus = field(default_factory=Focus)

    @property
    def is_whole(self) -> bool:
        return not self.chosen and self.focus == Focus()

    def trajectories(self, project: Project) -> QuerySet[Trajectory]:
        trajectories = project.trajectories.none() if self.focus.is_policy else project.trajectories.all()
        if self.chosen:
            trajectories = trajectories.filter(pk__in=self.chosen)
        if self.focus.group:
            trajectories = trajectories.filter(in_failure_group(project, self.focus.group))
        return trajectories if self.last_trajectory is None else trajectories.filter(pk__lte=self.last_trajectory)


class Shown(msgspec.Struct, frozen=True):
    trajectory: int
    # The most that it may take.
    tokens: int
    first_step: int = 0


class Plan(msgspec.Struct, omit_defaults=True):
    kind: str
    runs: list[Shown] = []
    # The mined pattern to rewrite, or the candidates to compare.
    insights: list[int] = []
    # Where its part of a policy starts and ends.
    span: tuple[int, int] = (0, 0)
    # The run whose system prompt that is, if the extraction is about runs and not about that policy.
    instructions_of: int = 0

    def focus_in(self, extraction: Focus) -> Focus:
        return Focus(instructions_of=self.instructions_of) if self.instructions_of else extraction
