"""From a query and a bank in memory to the rules to serve. Nothing here reads the database."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import islice

from common.errors import NotFound, Refusal
from insights.embedding.encoders import Vectors
from insights.embedding.meaning import task_vectors
from insights.models import DEFAULT_CHANNEL
from insights.rules.conditions import ContextError, Facts
from insights.rules.rollout import in_rollout
from insights.rules.selection import Reason, Selection, Verdict, select
from m2client.prompt import render_prompt
from serving.experiments.assignment import named_identity
from serving.experiments.enrolment import Enrolment
from serving.loading import LoadedBank
from serving.rows import ServedRule
from serving.schemas import Answer, Caller, Query, ServedInsight
from serving.step_rules import StepRules

SCORE_DIGITS = 4


@dataclass(slots=True)
class Choice:
    """What was selected, and all that it was selected from."""

    bank: LoadedBank
    release: int
    today: date
    facts: Facts
    task: Vectors
    floor: float
    selection: Selection[ServedRule]
    enrolment: Enrolment | None
    # The caller's step rules if the query asked for them, and those of them that it gets.
    steps: StepRules | None
    step_rules: list[ServedRule]

    def answer(self) -> Answer:
        insights = [
            ServedInsight(
                rule.id,
                rule.revision,
                rule.trigger,
                rule.rule,
                rule.category,
                rounded(score),
                rule.always,
                rule.expires,
            )
            for rule, score in self.selection.served
        ]
        step_rules = [self.steps.served[rule.id] for rule in self.step_rules] if self.steps else []
        return Answer(None, self.release, False, insights, render_prompt(insights), [], step_rules)


def rounded(score: float | None) -> float | None:
    return None if score is None else round(score, SCORE_DIGITS)


def choose(bank: LoadedBank, query: Query, *, in_experiments: bool = False, retrieval_id: str = "") -> Choice:
    facts = facts_of(query)
    release = usual = release_for(bank, query)
    today = datetime.now(UTC).date()
    enrolment = None
    if in_experiments and bank.experiments and (experiments := bank.experiments.get(channel_of(query))):
        # A run with no caller is assigned at random. Assigning it by its task could put all the hard tasks in one arm.
        enrolment = Enrolment(experiments, named_identity(query.caller, facts) or retrieval_id)
        release = enrolment.release(otherwise=release)
    audience = bank.index.audience(release, today, facts)
    steps = bank.index.step_rules(release, today, facts, usual, paths=query.paths) if query.steps else None
    offered = steps.others if steps else audience
    task = task_vectors(bank.encoder, query.task)
    always, held, excluded = offered.always, [], set(query.exclude or ())
    ranked = offered.ranked(task, offered.floor, query.k) if query.task.strip() else iter(())
    if excluded:
        held = bank.index.named(release, excluded)
        always = [rule for rule in always if rule.id not in excluded]
        # Or each turn would bring the next k, and a few turns would bring the whole bank, whatever they were about.
        ranked = islice(ranked, query.k) if query.continues else ranked
        ranked = (each for each in ranked if each[0].id not in excluded)
    selection = select(
        always, ranked, k=query.k, superseders=audience.superseders, max_tokens=query.max_tokens, held=held
    )
    for rule in held:
        selection.passed_over[rule.id] = Verdict(Reason.EXCLUDED)
    step_rules = []
    if steps:
        selection.passed_over |= steps.passed_over
        if query.renew_steps or not query.continues:
            # All of them, whatever is excluded: a caller replaces its step rules with these.
            step_rules = list(steps.rules)
    if enrolment:
        enrolment.withhold(selection, step_rules)
        withheld = {rule.id for rule in enrolment.withheld}
        step_rules = [rule for rule in step_rules if rule.id not in withheld]
    return Choice(bank, release, today, facts, task, offered.floor, selection, enrolment, steps, step_rules)


def facts_of(caller: Caller) -> Facts:
    try:
        return Facts(caller.task, caller.context)
    except ContextError as error:
        raise Refusal(str(error)) from error


def channel_of(query: Caller) -> str:
    """Empty for a query that pins its release."""
    return "" if query.release is not None else query.channel or DEFAULT_CHANNEL


def release_for(bank: LoadedBank, query: Caller) -> int:
    if query.release is not None:
        if query.release > bank.release:
            raise NotFound(f"There is no release {query.release}; the newest is {bank.release}.")
        return query.release
    channel = bank.channels.get(channel_of(query))
    if channel is None:
        raise NotFound(f"There is no channel {query.channel!r}; this project has {', '.join(sorted(bank.channels))}.")
    if channel.rollout_release is not None:
        if isinstance(query, Query) and query.continues and query.started_on is not None:
            # An unnamed caller is assigned by its task. A later turn has another text, so it follows the run's first
            # release.
            is_in = query.started_on == channel.rollout_release
            return channel.rollout_release if is_in else channel.serving(bank.release)
        context = {"user": query.caller} if query.caller else query.context
        salt = f"{bank.project_id}:{channel.name}"
        if in_rollout(channel.rollout_percent, salt=salt, task=query.task, context=context):
            return channel.rollout_release
    return channel.serving(bank.release)
