"""Compares a candidate with the rest of the bank. Similarity only shortlists: nothing here merges or rejects."""

from insights.actions.publishing import locked_bank
from insights.embedding.neighbours import nearest
from insights.extraction.contradictions import may_contradict
from insights.models import Insight, Status
from teams.models import Project

NEIGHBOURS = 8
# Cosines between wordings.
NEAR_DUPLICATE = 0.8
SAME_TOPIC = 0.5

CONTRADICTION = "contradiction"
LIKE_REJECTED = "like-rejected"


def relate(project: Project, insight: Insight) -> None:
    """Group the embedded insight with its near-duplicates, and flag likely contradictions with approved rules."""
    statuses = (Status.APPROVED, Status.CANDIDATE, Status.REJECTED)
    flags, duplicates = [], []
    for other, similarity in nearest(project, insight=insight, statuses=statuses, limit=NEIGHBOURS):
        if similarity >= SAME_TOPIC and may_contradict(insight.latest.rule, (other.live or other.latest).rule):
            if other.status == Status.APPROVED:
                flags.append(
                    {"kind": CONTRADICTION, "text": "This may contradict an approved rule.", "insight": other.slug}
                )
        elif similarity >= NEAR_DUPLICATE and other.status == Status.REJECTED:
            flags.append({"kind": LIKE_REJECTED, "text": "A similar insight was rejected.", "insight": other.slug})
        elif similarity >= NEAR_DUPLICATE:
            duplicates.append(other.pk)
    with locked_bank(project):
        insight.refresh_from_db(fields=["flags", "group"])
        insight.flags = [flag for flag in insight.flags if flag["kind"] not in (CONTRADICTION, LIKE_REJECTED)] + flags
        if duplicates and insight.group is None:
            # It joins its nearest neighbour alone. Joining groups together would chain unlike rules.
            closest = Insight.objects.filter(pk=duplicates[0])
            insight.group = closest.get().group or duplicates[0]
            closest.update(group=insight.group)
        insight.save(update_fields=["flags", "group"])
