"""How releases and channels are reached: always through their project."""

from django.db.models import Q, QuerySet

from insights.actions.publishing import bank_of
from insights.models import DEFAULT_CHANNEL, Channel, Publication
from teams.errors import NotFound
from teams.models import Project


def channels_of(project: Project) -> list[Channel]:
    bank_of(project)
    return sorted(project.channels.all(), key=lambda channel: (channel.name != DEFAULT_CHANNEL, channel.name))


def find_channel(project: Project, name: str) -> Channel:
    channels = {channel.name: channel for channel in channels_of(project)}
    if name not in channels:
        raise NotFound(f"This project has no channel {name!r}. It has {', '.join(channels)}.")
    return channels[name]


def find_release(project: Project, number: int | None) -> int:
    """The number, if there is such a release; the newest if none is given."""
    newest = bank_of(project).release
    if number is not None and not 0 <= number <= newest:
        raise NotFound(f"This project has no release {number}. The newest is {newest}.")
    return newest if number is None else number


def publications_in(project: Project, release: int) -> QuerySet[Publication]:
    """What the release serves."""
    return project.publications.filter(Q(until=None) | Q(until__gt=release), since__lte=release, withdrawn=False)
