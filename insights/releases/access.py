"""How releases and channels are reached: always through their project."""

from collections.abc import Collection

from insights.actions.publishing import bank_of
from insights.models import DEFAULT_CHANNEL, Channel, Insight, Publication, Revision, served_in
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


def revisions_in(release: int, insights: Collection[Insight]) -> dict[int, Revision]:
    """The wording in which the release serves each of these insights, if it does, by the insight's primary key."""
    # Naming the project too would make SQLite walk all its publications.
    held = Publication.objects.filter(served_in(release), revision__insight__in=insights).select_related("revision")
    return {publication.revision.insight_id: publication.revision for publication in held}
