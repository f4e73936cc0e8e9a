"""The last calls of an extraction. Calls that ran side by side could not see each other's rules."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from more_itertools import constrained_batches
from pydantic import ValidationError

from common.errors import Conflict, Refusal
from extraction.candidates import untouched_candidates
from extraction.llm.config import Limits
from extraction.llm.nearby_rules import known_line, labelled, similarity, text_of
from extraction.llm.plans import Plan
from extraction.llm.reading.answers import Merge
from extraction.llm.reading.calls import Call, Room
from extraction.llm.reading.checks import step_for_all
from extraction.llm.reading.passes import MERGE, PASSES
from extraction.llm.reading.tokens import count_tokens
from extraction.llm.reading.vetting import MIN_CHARS
from insights.actions.deciding import Ref
from insights.actions.merging import merge_insights
from insights.actions.writing import revise_insight
from insights.embedding.meaning import text_vectors
from insights.embedding.store import project_encoder
from insights.flags import FlagKind
from insights.models import Insight
from insights.rules.text import clean_text
from insights.rules.wording import Wording
from teams.actor import WORKER
from teams.models import Project

MAX_COMPARED = 120
# Rules that are less alike are neither shown nor merged.
SAME_TOPIC = 0.35
# New words that are less like the old ones teach something else.
SAME_LESSON = 0.5
# Enough for a whole rule, since the model may write it again.
RULE_TOKENS = 300

_HOST = re.compile(r"\b(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}\b")


def plan_merges(project: Project, limits: Limits) -> list[Plan]:
    candidates = untouched_candidates(project).filter(kind__in=PASSES).select_related("latest")
    own = list(candidates.order_by("-pk")[:MAX_COMPARED])
    if len(own) < 2:
        return []
    wordings = [each.latest.wording for each in own]
    vectors = text_vectors(project_encoder(project), list(map(text_of, wordings)))
    near = vectors @ vectors.T >= SAME_TOPIC
    near &= [[_reaches_all_of(one, other) or _reaches_all_of(other, one) for other in wordings] for one in wordings]
    # By their first like rule, so that twins share a call.
    rows = sorted((row for row in range(len(own)) if near[row].sum() > 1), key=lambda row: near[row].argmax())
    parts = constrained_batches(
        (own[row] for row in rows),
        Room(MERGE, limits.prompt_tokens).data,
        get_len=lambda each: count_tokens(known_line(project, each, MAX_COMPARED, RULE_TOKENS)) + 1,
        strict=False,
    )
    return [Plan(MERGE.kind, insights=[each.pk for each in part]) for part in parts if len(part) > 1]


def merge_call(project: Project, plan: Plan) -> Call | None:
    insights = _still_untouched(project, plan.insights)
    lines = [
        known_line(project, insights[pk], place, RULE_TOKENS)
        for place, pk in enumerate(plan.insights)
        if pk in insights
    ]
    return Call(MERGE, blocks={"rules": lines}) if len(lines) > 1 else None


def apply_merges(project: Project, plan: Plan, merges: Sequence[Merge]) -> tuple[int, int]:
    """How many candidates fewer there are, and how many others have new words."""
    fewer = rewritten = 0
    for merge in merges[: len(plan.insights)]:
        pks = [labelled(plan.insights, label) or 0 for label in dict.fromkeys([merge.keep, *merge.same])]
        insights = _still_untouched(project, pks)
        if not (kept := insights.pop(pks[0], None)):
            continue
        old, same = kept.latest.wording, list(insights.values())
        new = _reworded(project, old, merge)
        step = step_for_all([each.latest.step for each in (kept, *same)])
        if not all(_can_fold(project, each, new, step) for each in same):
            # The new words would repeat a rule that has to stay.
            new, same = old, [each for each in same if _can_fold(project, each, old, step)]
        # A reviewer who decided meanwhile comes first.
        with suppress(Conflict, Refusal):
            if same:
                _fold(project, kept, same, new)
                fewer += len(same)
            elif new != old:
                revise_insight(project, Ref.to(kept), new, actor=WORKER)
                rewritten += 1
    return fewer, rewritten


def _still_untouched(project: Project, pks: Sequence[int]) -> dict[int, Insight]:
    return untouched_candidates(project).select_related("latest").in_bulk(pks)


def _reaches_all_of(wider: Wording, other: Wording) -> bool:
    return wider.condition in ({}, other.condition)


def _can_fold(project: Project, other: Insight, mine: Wording, step: dict[str, Any]) -> bool:
    its = other.latest.wording
    # A check at another moment would be lost, and one place's check must not fire in another.
    moments = {repr([each["at"], each.get("tool")]) for each in (step, its.step) if each}
    keeps_checks = len(moments) < 2 and (not its.step or mine.condition == its.condition)
    return _reaches_all_of(mine, its) and keeps_checks and similarity(project, mine, its) >= SAME_TOPIC


def _reworded(project: Project, old: Wording, merge: Merge) -> Wording:
    """The old words stay if the new ones say something else, or bring one site into a rule for all."""
    words = {"trigger": clean_text(merge.trigger or old.trigger), "rule": clean_text(merge.rule or old.rule)}
    try:
        new = Wording.model_validate(dict(old) | words)
    except ValidationError:
        return old
    names_a_site = not old.condition and not set(_HOST.findall(text_of(new))) <= set(_HOST.findall(text_of(old)))
    is_sound = min(map(len, words.values())) >= MIN_CHARS and similarity(project, old, new) >= SAME_LESSON
    return new if is_sound and not names_a_site else old


def _fold(project: Project, kept: Insight, same: list[Insight], wording: Wording) -> None:
    sources = [kept, *same]
    chosen: dict[str, object] = {
        "trigger": wording.trigger,
        "rule": wording.rule,
        "condition": wording.condition,
        "step": step_for_all([each.latest.step for each in sources]),
        "general": any(each.latest.general for each in sources if each.latest.condition == wording.condition),
    }
    merged = merge_insights(project, [Ref.to(each) for each in sources], chosen, actor=WORKER)
    warnings = [flag for each in sources for flag in each.flags if flag["kind"] == FlagKind.INSTRUCTION]
    Insight.objects.filter(pk=merged.pk).update(origin=kept.origin, kind=kept.kind, why=kept.why, flags=warnings[:1])
