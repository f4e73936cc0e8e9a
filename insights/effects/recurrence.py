"""Did the mistake stop? How often a mined rule's pattern shows in the runs before and after its approval."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from django.db.models import Subquery

from insights.effects.experiments.statistics import Sample, compare
from insights.extraction.miners import MINERS
from insights.models import Insight, Publication
from teams.models import Project
from trajectories.models import Trajectory

# On either side of the approval.
MAX_RUNS = 3000
MAX_STRETCHES = 8
MIN_RUNS_PER_STRETCH = 10


@dataclass
class Stretch:
    """Consecutive runs. Counting by runs, not by days, keeps a quiet day from looking like a cure."""

    started_at: datetime
    runs: int
    with_pattern: int

    @property
    def rate(self) -> float:
        return self.with_pattern / self.runs


@dataclass
class Period:
    runs: int
    with_pattern: int
    rate: float | None
    stretches: list[Stretch]


@dataclass
class Recurrence:
    approved_at: datetime | None
    before: Period
    after: Period
    # "fell" or "rose" if by more than chance explains, and otherwise "unclear".
    change: str
    randomised: bool = False


def recurrence_of(project: Project, insight: Insight) -> Recurrence | None:
    """None unless a miner watches for its pattern: otherwise no evidence would not mean no mistake."""
    if insight.kind not in MINERS and not insight.sources.filter(kind__in=MINERS).exists():
        return None
    approved_at = _first_approval(project, insight)
    runs = project.trajectories.filter(mined=True).values_list("pk", flat=True)
    earlier = runs.filter(started_at__lt=approved_at) if approved_at else runs
    later = runs.filter(started_at__gte=approved_at) if approved_at else runs.none()
    sides = [_stretches(list(side.order_by("-started_at", "-pk")[:MAX_RUNS])[::-1]) for side in (earlier, later)]
    firsts = Trajectory.objects.filter(pk__in=[pks[0] for side in sides for pks in side])
    starts = dict(firsts.values_list("pk", "started_at"))
    cited = set(insight.evidence.values_list("trajectory", flat=True))
    before, after = (
        _period([Stretch(starts[pks[0]], len(pks), len(cited.intersection(pks))) for pks in side if pks[0] in starts])
        for side in sides
    )
    _, low, high = compare(*(Sample(each.runs, each.with_pattern, each.with_pattern) for each in (after, before)))
    return Recurrence(approved_at, before, after, "fell" if high < 0 else "rose" if low > 0 else "unclear")


def _first_approval(project: Project, insight: Insight) -> datetime | None:
    """Of the insight or of one that was merged into it."""
    insights = [insight.pk, *insight.sources.values_list("pk", flat=True)]
    first = Publication.objects.filter(revision__insight__in=insights).order_by("since").values("since")[:1]
    return project.releases.filter(number=Subquery(first)).values_list("created_at", flat=True).first()


def _stretches(pks: list[int]) -> list[list[int]]:
    count = max(1, min(MAX_STRETCHES, len(pks) // MIN_RUNS_PER_STRETCH))
    return [pks[start:end] for start, end in pairwise(len(pks) * n // count for n in range(count + 1)) if end]


def _period(stretches: list[Stretch]) -> Period:
    runs, with_pattern = sum(each.runs for each in stretches), sum(each.with_pattern for each in stretches)
    return Period(runs, with_pattern, with_pattern / runs if runs else None, stretches)
