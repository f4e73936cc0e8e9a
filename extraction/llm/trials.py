"""Tries a drafted step on the stored runs. The result is shown to the model once, and gives the rule its evidence."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Max

from extraction.llm.reading.data import trimmed
from extraction.llm.reading.vetting import Draft
from extraction.proposal import Citation, Proposal
from extraction.scope import Place, place_of
from jobs.handlers import Progress
from jobs.models import JobState
from serving.backtests.replay import firings_in, rulebook_of
from serving.backtests.reports import Match, report_of
from serving.backtests.scan import Scan
from serving.backtests.tally import Tally
from serving.models import Backtest
from teams.models import Project
from trajectories.models import Outcome

BATCH_SECONDS = 0.5
MAX_EVIDENCE = 200
DISTURBED_SHOWN = 3
# A step that fires in more than this share of the runs with no outcome may be firing on right calls.
WIDE_SHARE = 0.1
SHOWN_CHARS = 500


@dataclass
class Trial:
    backtest: Backtest
    tally: Tally
    # Those of the draft's own citations in whose runs the step fires.
    caught: list[Citation]
    # The other runs that did not succeed and in which it fires.
    found: list[Citation]
    problem: str

    @property
    def disturbs(self) -> bool:
        """A step with no expression is meant to fire in every run."""
        fired, unjudged = self.tally.fired, self.tally.runs[Outcome.UNKNOWN]
        is_wide = fired[Outcome.UNKNOWN] > max(DISTURBED_SHOWN, WIDE_SHARE * unjudged)
        return "if" in self.backtest.step and (fired[Outcome.SUCCESS] > 0 or is_wide)


def try_step(project: Project, proposal: Proposal, progress: Progress) -> Generator[Progress, None, Trial]:
    step, last = proposal.wording.step, project.trajectories.aggregate(last=Max("pk", default=0))["last"]
    scan = Scan(Backtest(project=project, step=step, condition=proposal.wording.condition, cursor=last + 1))
    while scan.backtest.state != JobState.DONE:
        scan.advance(BATCH_SECONDS)
        yield progress
    runs = project.trajectories.in_bulk([each.trajectory_id for each in proposal.citations])
    rulebook = rulebook_of({"": step})
    fires = {pk for pk, run in runs.items() if any(firings_in(rulebook, run.to_native()))}
    mistaken = {pk for pk, run in runs.items() if run.outcome != Outcome.SUCCESS} or set(runs)
    problem = ""
    if mistaken and not mistaken & fires:
        problem = "It fires in none of the runs that the rule cites."
    elif scan.tally.unevaluable >= sum(scan.tally.runs.values()) > 0 and not any(scan.tally.fired.values()):
        problem = "Its expression has no answer for most calls."
    caught = [each for each in proposal.citations if each.trajectory_id in fires & mistaken]
    found = _found(
        project, scan.tally, {place_of(run.context) for run in runs.values()} if proposal.wording.condition else set()
    )
    # A call alone is no evidence of a mistake.
    return Trial(scan.backtest, scan.tally, caught, found if "if" in step else [], problem)


def _found(project: Project, tally: Tally, places: set[Place]) -> list[Citation]:
    """Only in these places, if any are given. A run that does not say where it was would undo the rule's scope."""
    first_steps = dict(reversed([*tally.matches[Outcome.FAILURE], *tally.matches[Outcome.UNKNOWN]]))
    runs = project.trajectories.filter(pk__in=first_steps).order_by("-pk").values_list("pk", "context")[:MAX_EVIDENCE]
    return [Citation(pk, (first_steps[pk],), "") for pk, context in runs if not places or place_of(context) in places]


def with_result(proposal: Proposal, trial: Trial) -> Proposal:
    """Without a step that does not work. One that does brings the runs that it catches as evidence."""
    step, tally = proposal.wording.step, trial.tally
    if trial.problem:
        return replace(proposal, wording=proposal.wording.model_copy(update={"step": {}}))
    if trial.disturbs and tally.fired[Outcome.SUCCESS] > tally.fired[Outcome.FAILURE] + tally.fired[Outcome.UNKNOWN]:
        step = step | {"then": "remind"}
    cited = {each.trajectory_id: each for each in (*trial.found, *trial.caught)}
    return replace(proposal, wording=proposal.wording.model_copy(update={"step": step}), citations=[*cited.values()])


def described(label: str, draft: Draft, trial: Trial | None) -> dict[str, Any]:
    """The draft as the model sees it in its second look."""
    wording = draft.proposal.wording
    line: dict[str, Any] = {"draft": label, "trigger": wording.trigger, "rule": wording.rule}
    line |= {"step": trimmed(draft.suggestion.step, 4 * SHOWN_CHARS), "same_as": draft.suggestion.same_as}
    found: dict[str, Any] = {"problem": draft.problem or (trial and trial.problem)}
    if trial:
        tally = trial.tally
        # Matches are listed by outcome, and those in failed runs need no second look.
        skipped = 0 if tally.fired[Outcome.SUCCESS] else len(tally.matches[Outcome.FAILURE])
        report = report_of(trial.backtest, DISTURBED_SHOWN)
        found["backtest"] = {name: f"{tally.fired[name]} of {runs}" for name, runs in tally.runs.items() if runs}
        if trial.disturbs:
            matches = report_of(trial.backtest, DISTURBED_SHOWN, skipped).matches if skipped else report.matches
            found["disturbs"] = [_match(trial, each) for each in matches if each.outcome != Outcome.FAILURE]
        found["no_answer"] = [trimmed(each.reason, SHOWN_CHARS) for each in report.unevaluable_calls[:1]]
    return line | {name: value for name, value in found.items() if value}


def _match(trial: Trial, match: Match) -> dict[str, Any]:
    runs = trial.backtest.project.trajectories.filter(pk=match.trajectory)
    said = [step.text for run in runs for step in run.steps[: match.step] if step.role == "user"]
    shown = {"task": match.task, "user": " / ".join(said[1:][-2:]), "tool": match.tool, "values": match.values}
    return {name: trimmed(value, SHOWN_CHARS) for name, value in shown.items()}
