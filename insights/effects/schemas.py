"""What the API gives about effects."""

from datetime import datetime

from ninja import Schema

from insights.effects.experiments.results import Result, result_of
from insights.effects.models import Experiment, Kind


class ExperimentOut(Schema):
    id: int
    title: str
    kind: Kind
    insight: str | None
    baseline: int | None
    release: int | None
    channel: str
    percent: int
    seed: int
    started_at: datetime
    stopped_at: datetime | None
    result: Result

    @staticmethod
    def resolve_insight(experiment: Experiment) -> str | None:
        return experiment.insight.slug if experiment.insight else None

    @staticmethod
    def resolve_result(experiment: Experiment) -> Result:
        return result_of(experiment)
