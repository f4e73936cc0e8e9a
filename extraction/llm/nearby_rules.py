"""The bank's rules near a text. A model rarely words a rule alike twice, so it is asked to name repeats."""

from collections.abc import Iterable, Sequence

from extraction.llm.reading.data import as_data, opening
from extraction.llm.reading.tokens import count_tokens
from extraction.scope import KEYS, is_scope
from insights.embedding.meaning import text_vectors
from insights.embedding.neighbours import nearest
from insights.embedding.store import project_encoder
from insights.models import Insight, Status
from insights.rules.conditions import Facts, describe_condition, matches
from insights.rules.wording import Wording
from teams.models import Project

NEAREST_PER_TEXT = 6
TOKENS_PER_FIELD = 90
# Neither decides alone: a small model names rules at random, and opposite rules have a high cosine.
MIN_SIMILARITY = 0.6
# A rule this near to a draft is worth asking the model about.
TWIN_SIMILARITY = 0.75


def text_of(wording: Wording) -> str:
    return f"{wording.trigger} {wording.rule}"


def rules_near(project: Project, texts: Iterable[str], least: float = -1) -> list[Insight]:
    """Nearest first. Rejected ones are there so that they do not come back."""
    statuses = tuple(status for status in Status.values if status != Status.MERGED)
    found = [
        neighbour
        for text in dict.fromkeys(texts)
        for neighbour in nearest(project, text=text, statuses=statuses, limit=NEAREST_PER_TEXT)
        if neighbour.similarity >= least
    ]
    return list(dict.fromkeys(each.insight for each in sorted(found, key=lambda each: -each.similarity)))


def known_lines(project: Project, insights: Iterable[Insight], room: int, *, after: int = 0) -> dict[int, str]:
    """By primary key, the lines of those that fit. Their labels go on `after` so many earlier ones."""
    lines: dict[int, str] = {}
    for insight in insights:
        line = known_line(project, insight, after + len(lines))
        if (room := room - count_tokens(line) - 1) < 0:
            break
        lines[insight.pk] = line
    return lines


def known_line(project: Project, insight: Insight, place: int, rule_tokens: int = TOKENS_PER_FIELD) -> str:
    wording, redactor = insight.latest, project.redactor()
    step = " ".join(str(wording.step[key]) for key in ("at", "tool", "if") if key in wording.step)
    texts = {"trigger": wording.trigger, "rule": wording.rule, "step": step}
    texts["only_for"] = describe_condition(wording.condition) if is_scope(wording.condition) else ""
    shown = {
        name: opening(redactor.text(text), rule_tokens if name == "rule" else TOKENS_PER_FIELD)
        for name, text in texts.items()
        if text
    }
    return as_data({"known": f"K{place + 1}", **shown})


def labelled(known: Sequence[int], label: str | None) -> int | None:
    return {f"K{place + 1}": pk for place, pk in enumerate(known)}.get((label or "").strip().upper())


def similarity(project: Project, one: Wording, other: Wording) -> float:
    first, second = text_vectors(project_encoder(project), [text_of(one), text_of(other)])
    return float(first @ second)


def reaches(insight: Insight, contexts: Iterable[dict[str, object]]) -> bool:
    """Another site's rule is no twin, whatever it says."""
    condition = insight.latest.condition
    places = ({key: context[key] for key in KEYS if key in context} for context in contexts)
    return not is_scope(condition) or all(matches(condition, Facts("", place)) for place in places)
