"""How an insight is reached: always through its project."""

from django.db.models import QuerySet

from insights.models import Insight
from teams.errors import NotFound
from teams.models import Project


def insights_of(project: Project) -> QuerySet[Insight]:
    return project.insights.select_related("latest")


def find_insight(project: Project, id: str) -> Insight:
    if id.isprintable() and (insight := insights_of(project).filter(slug=id).first()):
        return insight
    raise NotFound(f"This project has no insight {id!r}.")
