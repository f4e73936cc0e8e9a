"""Chooses what the model reads. The sample grows with the logarithm of the runs, and no run is read twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from django.db.models import Count, Exists, F, OuterRef, Q
from more_itertools import map_reduce

from extraction.candidates import untouched_candidates
from extraction.failures.examples import RUNS_CONSIDERED, examples_of
from extraction.failures.summary import clue_of
from extraction.llm.config import Limits
from extraction.llm.plans import Plan, Scope, Shown
from extraction.llm.policies import plan_instructions, plan_policy
from extraction.llm.questions import briefing_for, shown_excerpt
from extraction.llm.reading.calls import MIN_TOKENS_FOR_STEPS, Room
from extraction.llm.reading.excerpts import corrections_in
from extraction.llm.reading.passes import FAILURE, FRICTION, REWRITE, SUCCESS, Pass
from extraction.llm.reading.tokens import count_tokens
from extraction.miners import corrections, loops
from extraction.models import Reading
from extraction.samples import evenly_spread
from extraction.scope import KEYS
from insights.models import Evidence, Origin
from teams.models import Project
from trajectories.models import Outcome, Trajectory

# The most that one extraction reads in each pass. The rest waits for the next.
MAX_REWRITES = 10
MAX_RUNS = {FAILURE.kind: 90, FRICTION.kind: 40, SUCCESS.kind: 60}
RUN_TOKENS = {FAILURE.kind: 3400, FRICTION.kind: 2500, SUCCESS.kind: 2000}
TOKENS_PER_CORRECTION = 500
MAX_RUNS_PER_CALL = 10
# A smaller group is read without a success.
MIN_RUNS_TO_COMPARE = 3
# With this many such failures in its sample, an agent's instructions are read as a policy.
WRONG_DECISIONS = ("unwanted_call", "missing_call", "wrong_argument", "handoff", "unusual_call", "skipped_call")
MIN_WRONG_DECISIONS = 6
# So many of the newest runs are searched for corrections, or sorted by site.
SEARCHED_FOR_CORRECTIONS = 200
SORTED_BY_PLACE = 20_000
# A run that has grown is read from this many steps before its former end.
OVERLAP_STEPS = 3

SEEMS_SUCCESSFUL = Q(outcome=Outcome.SUCCESS) | Q(outcome=Outcome.UNKNOWN, claimed=Outcome.SUCCESS)


def sample_size(runs: int) -> int:
    """One of one, two of three, five of 20, eight of 200."""
    return runs.bit_length()


class Backlog:
    def __init__(self, project: Project, limits: Limits, scope: Scope) -> None:
        self.project, self.limits, self.scope = project, limits, scope
        readings = Reading.objects.filter(trajectory=OuterRef("pk"), outcome=OuterRef("outcome"))
        readings = readings.filter(digest=OuterRef("digest"), windows_read=F("windows"))
        self.readings = readings.none() if scope.again else readings.filter(failed_at=None) if scope.retry else readings
        self.runs = scope.trajectories(project).select_related("prompt", "tool_list").order_by("-pk")
        self.unread = self.runs.exclude(Exists(self.readings))
        self.taken: set[int] = set()

    def plans(self) -> list[Plan]:
        """The most valuable first, since the budget may end the extraction early."""
        if self.scope.focus.is_policy:
            return plan_policy(self.project, self.scope.focus, self.limits)
        failures = self._packed(FAILURE, failed := self._failures())
        if self.scope.focus.group:
            return failures
        corrected, troubled = self._friction()
        first, later = self._packed(FRICTION, corrected), self._packed(FRICTION, troubled)
        if len(first) == len(later) == 1:
            first, later = self._packed(FRICTION, corrected + troubled), []
        successes = self._packed(SUCCESS, self._successes())
        return [*self._rewrites(), *first, *failures, *successes, *later, *self._instructions(failed)]

    def _instructions(self, failed: list[Trajectory]) -> list[Plan]:
        """An agent that breaks some of its instructions will break others that no log shows yet."""
        if not self.scope.is_whole or self.limits.prompt_tokens < MIN_TOKENS_FOR_STEPS:
            return []
        # Only the sample counts, so a prompt that differs in each run is not read again with each upload.
        sampled = Q(pk__in=[run.pk for run in failed]) | Q(Exists(self.readings.filter(kind=FAILURE.kind)))
        told = self.runs.filter(sampled, prompt__isnull=False).defer("steps_json")[: MAX_RUNS[FAILURE.kind]]
        breaches = (run for run in told if (clue := clue_of(run)) and clue.kind in WRONG_DECISIONS)
        runs = max(map_reduce(breaches, _agent_of).values(), key=len, default=[])
        if len(runs) < MIN_WRONG_DECISIONS:
            return []
        return plan_instructions(self.project, runs[0], self.limits, again=self.scope.again)

    def _rewrites(self) -> list[Plan]:
        patterns = untouched_candidates(self.project).filter(origin=Origin.MINED, evidence_count__gt=0)
        if not self.scope.again:
            patterns = patterns.filter(
                Q(rewrite=None) | Q(rewrite__failed=True) if self.scope.retry else Q(rewrite=None)
            )
        pks = patterns.order_by("-value", "pk").values_list("pk", flat=True)[:MAX_REWRITES]
        return [Plan(REWRITE.kind, insights=[pk]) for pk in pks] if self.scope.is_whole else []

    def _failures(self) -> list[Trajectory]:
        grouped = self.runs.filter(profile__failed=True, profile__group__gt="").order_by()
        if self.scope.chosen:
            return self._take(grouped.exclude(Exists(self.readings)).order_by("profile__group", "-pk"))
        counts = grouped.values_list("profile__group").annotate(runs=Count("pk"))
        read = dict(counts.filter(Exists(self.readings)))
        chosen: list[Trajectory] = []
        for group, size in sorted(counts, key=lambda pair: (-pair[1], pair[0])):
            # Someone who asks about one group gets more of it each time.
            wanted = sample_size(size) - (0 if self.scope.focus.group else read.get(group, 0))
            if wanted > 0 and len(chosen) + wanted < MAX_RUNS[FAILURE.kind]:
                chosen += self._of_group(group, size, wanted, read.get(group, 0))
        return chosen

    def _of_group(self, group: str, size: int, wanted: int, read: int) -> list[Trajectory]:
        examples = examples_of(self.project, group, min(wanted + read, RUNS_CONSIDERED))
        unread = set(self.unread.filter(pk__in=[each.failure.pk for each in examples]).values_list("pk", flat=True))
        examples = [each for each in examples if each.failure.pk in unread][:wanted]
        failures = self._take(each.failure for each in examples)
        fresh = self.project.trajectories.exclude(Exists(self.readings)).exclude(pk__in=self.taken)
        for example in examples if size >= MIN_RUNS_TO_COMPARE else ():
            if example.success and fresh.filter(pk=example.success.pk).exists():
                # Beside its failure, so that the two mostly share a call.
                failures.insert(failures.index(example.failure) + 1, *self._take([example.success]))
                break
        return failures

    def _friction(self) -> tuple[list[Trajectory], list[Trajectory]]:
        """The runs in which a user corrected the agent, and the others that did not go well and are in no group."""
        mined = Evidence.objects.filter(trajectory=OuterRef("pk"), insight__kind__in=(corrections.KIND, loops.KIND))
        ungrouped = self.unread.exclude(profile__failed=True, profile__group__gt="")
        newest = ungrouped.filter(~Q(outcome=Outcome.SUCCESS) | Q(Exists(mined)))[:SEARCHED_FOR_CORRECTIONS]
        corrected, troubled = [], []
        for run in newest.iterator(MAX_RUNS_PER_CALL):
            if corrections_in(run.steps[self._first_step(run) :]):
                corrected.append(run.pk)
            elif Outcome.SUCCESS not in (run.outcome, run.claimed) or run.outcome == Outcome.FAILURE:
                troubled.append((run.outcome != Outcome.FAILURE, not run.error_count, -run.pk))
        most = len(self.scope.chosen) or MAX_RUNS[FRICTION.kind]
        others = [-pk for *_, pk in sorted(troubled)][: max(most - len(corrected), 0)]
        return self._take(self._in_order(corrected[:most])), self._take(self._in_order(others))

    def _successes(self) -> list[Trajectory]:
        """One of each site or repository in turn, so that a call can draw tips across them."""
        if self.scope.chosen:
            return self._take(self.unread.filter(SEEMS_SUCCESSFUL))
        marked = self.runs.filter(SEEMS_SUCCESSFUL).annotate(
            read=Exists(self.readings), studied=Exists(self.readings.filter(kind=SUCCESS.kind))
        )
        rows = marked.values_list("pk", "outcome", "read", "studied", *(f"context__{key}" for key in KEYS))
        sizes: Counter[str] = Counter()
        done: Counter[str] = Counter()
        unread = defaultdict(list)
        for pk, outcome, read, studied, *keys in rows[:SORTED_BY_PLACE]:
            sizes[place := repr(keys)] += 1
            done[place] += studied
            if not read and pk not in self.taken:
                unread[place].append((outcome != Outcome.SUCCESS, pk))
        samples = [_spread(unread[place], sample_size(size) - done[place]) for place, size in sizes.most_common()]
        in_turn = [pk for turn in zip_longest(*samples) for pk in turn if pk]
        return self._take(self._in_order(in_turn[: MAX_RUNS[SUCCESS.kind]]))

    def _in_order(self, pks: list[int]) -> Iterator[Trajectory]:
        runs = self.runs.in_bulk(pks)
        return (runs[pk] for pk in pks if pk in runs)

    def _take(self, runs: Iterable[Trajectory]) -> list[Trajectory]:
        new = [run for run in runs if run.pk not in self.taken]
        self.taken.update(run.pk for run in new)
        return new

    def _first_step(self, run: Trajectory) -> int:
        readings = Reading.objects.filter(trajectory=run, outcome=run.outcome, failed_at=None)
        last = 0 if self.scope.again else max(readings.values_list("last_step", flat=True), default=0)
        return max(min(last, run.step_count) - OVERLAP_STEPS, 0)

    def _packed(self, reading: Pass, runs: Iterable[Trajectory]) -> list[Plan]:
        """In order, as many to a call as fit. A call is about one agent, whose instructions it shows once."""
        room = Room(reading, self.limits.prompt_tokens)
        plans: list[Plan] = []
        filling: dict[str, Plan] = {}
        left: dict[str, int] = {}
        for run in runs:
            first_step = self._first_step(run)
            corrected = len(corrections_in(run.steps[first_step:])) if reading is FRICTION else 0
            tokens = min(RUN_TOKENS[reading.kind] + TOKENS_PER_CORRECTION * corrected, room.logs)
            shown = Shown(run.pk, tokens, first_step)
            if not (excerpt := shown_excerpt(run, shown)).lines:
                continue
            agent, size = _agent_of(run), excerpt.tokens
            if agent not in filling or size > left[agent] or len(filling[agent].runs) == MAX_RUNS_PER_CALL:
                plans.append(Plan(reading.kind))
                filling[agent] = plans[-1]
                left[agent] = room.data - room.known_rules - count_tokens("\n".join(briefing_for(run, room)))
            filling[agent].runs.append(shown)
            left[agent] -= size
        return plans


def _agent_of(run: Trajectory) -> str:
    # Only the opening, since many prompts end with the date or the folder.
    return repr([run.context.get("agent"), run.context.get("domain"), run.instructions[:100]])


def _spread(runs: list[tuple[bool, int]], count: int) -> list[int]:
    """Evenly over time, and among real successes if there are enough."""
    real = [pk for is_claim, pk in runs if not is_claim]
    return evenly_spread(real if len(real) >= count else [pk for _, pk in runs], count)
