"""One call, from its plan to its result: the question, at most one repair, and at most one second look."""

from collections.abc import Generator

import msgspec

from extraction.llm.call_results import settle_answer, settle_failure
from extraction.llm.config import Limits
from extraction.llm.exchange import Mark, Talk, move
from extraction.llm.nearby_rules import TWIN_SIMILARITY, known_lines, reaches, rules_near, text_of
from extraction.llm.plans import Focus, Plan
from extraction.llm.policies import demands_in, policy_condition
from extraction.llm.questions import call_of
from extraction.llm.reading.answers import Answer, BadAnswer, read_answer
from extraction.llm.reading.calls import Call, Room, repair_prompt
from extraction.llm.reading.data import as_data, fitting
from extraction.llm.reading.passes import PASSES, POLICY, REVIEW
from extraction.llm.reading.tokens import count_tokens
from extraction.llm.reading.vetting import Draft, vet
from extraction.llm.trials import Trial, described, try_step, with_result
from extraction.models import CallState, Extraction, OpenCall
from extraction.scope import place_of, scoped
from jobs.handlers import Progress, Work

REVISED = ("trigger", "rule", "step", "same_as", "better")


def progress_of(extraction: Extraction) -> Progress:
    return Progress(extraction.calls, max(extraction.estimated_calls, extraction.calls))


class Conversation:
    def __init__(self, extraction: Extraction, row: OpenCall, limits: Limits) -> None:
        self.extraction, self.row, self.limits, self.project = extraction, row, limits, extraction.project
        self.plan = msgspec.convert(row.plan, Plan)
        self.focus = self.plan.focus_in(msgspec.convert(extraction.focus, Focus))

    def begin(self) -> None:
        """As late as can be, so that the prompt lists the rules that earlier calls have found."""
        # Read first: a run that grows in between is then read on, and not taken for read.
        runs = self.project.trajectories.filter(pk__in=[each.trajectory for each in self.plan.runs])
        columns = runs.values_list("pk", "digest", "outcome", "step_count")
        marks = [Mark(trajectory=pk, digest=digest, outcome=end, last_step=n - 1) for pk, digest, end, n in columns]
        if not (call := call_of(self.project, self.plan, self.focus, self.limits)):
            self.row.delete()
            return
        room = Room(PASSES[self.plan.kind], self.limits.prompt_tokens).known_rules
        texts = demands_in(call.told) if call.reading is POLICY else [each.heading["task"] for each in call.excerpts]
        near = rules_near(self.project, texts) if room else []
        # The words that are to be enforced are no twin of their check.
        is_enforcing = call.reading is POLICY and not self.plan.instructions_of
        known = known_lines(self.project, (each for each in near if each.latest.step or not is_enforcing), room)
        move(self.row, CallState.READY, Talk(prompt=call.prompt([*known.values()]), known=[*known], marks=marks))

    def carry_on(self) -> Work:
        """After a reply or a failure."""
        talk = Talk(**self.row.talk)
        try:
            answer = self._read(talk)
        except BadAnswer as mistake:
            if talk.reply and not talk.reply.refused and len(talk.prompt.turns) == 1:
                talk.prompt, talk.reply = repair_prompt(talk.prompt, talk.reply.text, str(mistake)), None
                move(self.row, CallState.READY, talk)
                return
            if not talk.first:
                settle_failure(self.extraction, self.row, self.plan, talk, _cause(talk, mistake))
                return
            answer = Answer()
        if not (call := call_of(self.project, self.plan, self.focus, self.limits)):
            self.row.delete()
            return
        answer = _revised(talk.first, answer) if talk.first else answer
        vetted = vet(answer, call)
        trials = yield from self._try(call, vetted.drafts)
        if not talk.first and self._look_again(talk, call, answer, vetted.drafts, trials):
            return
        for draft, trial in zip(vetted.drafts, trials, strict=True):
            draft.proposal = with_result(draft.proposal, trial) if trial else draft.proposal
        settle_answer(self.extraction, self.row, self.plan, talk, call, answer, vetted)

    def _read(self, talk: Talk) -> Answer:
        if not talk.reply or talk.reply.refused:
            raise BadAnswer(talk.failure or "The model refused to answer.")
        return read_answer(talk.reply, talk.prompt.schema)

    def _try(self, call: Call, drafts: list[Draft]) -> Generator[Progress, None, list[Trial | None]]:
        trials = []
        for proposal in (draft.proposal for draft in drafts):
            if call.reading is POLICY:
                proposal.wording.condition = policy_condition(self.project, self.focus)
            else:
                proposal.wording = scoped(proposal.wording, map(place_of, call.contexts_of(proposal.citations)))
            progress = progress_of(self.extraction)
            trials.append((yield from try_step(self.project, proposal, progress)) if proposal.wording.step else None)
        return trials

    def _look_again(
        self, talk: Talk, call: Call, answer: Answer, drafts: list[Draft], trials: list[Trial | None]
    ) -> bool:
        """Asks about the drafts whose step is in doubt, or that are much like a rule that the model has not seen."""
        if "same_as" not in call.reading.fields:
            return False
        lines, twins = [], []
        for draft, trial in zip(drafts, trials, strict=True):
            near = (
                []
                if draft.suggestion.same_as
                else rules_near(self.project, [text_of(draft.proposal.wording)], TWIN_SIMILARITY)
            )
            contexts = call.contexts_of(draft.proposal.citations)
            near = [each for each in near if each.pk not in talk.known and reaches(each, contexts)]
            # The same words need no asking.
            if call.reading is POLICY or any(each.latest.rule == draft.proposal.wording.rule for each in near):
                near = []
            if near or draft.problem or (trial and (trial.problem or trial.disturbs)):
                place = next(place for place, each in enumerate(answer.rules) if each is draft.suggestion)
                lines.append(as_data(described(f"D{place + 1}", draft, trial)))
                twins += near
        room = Room(REVIEW, self.limits.prompt_tokens)
        # A step is judged against what the agent was told.
        context = {name: call.blocks[name] for name in ("agent", "policy") if name in call.blocks and any(trials)}
        left = room.data - room.known_rules - sum(count_tokens("\n".join(each)) for each in context.values())
        if not (lines := fitting(lines, left)):
            return False
        known = known_lines(self.project, dict.fromkeys(twins), room.known_rules, after=len(talk.known))
        prompt = Call(REVIEW, blocks=context | {"drafts": lines}).prompt([*known.values()])
        move(
            self.row, CallState.READY, Talk(prompt=prompt, known=[*talk.known, *known], marks=talk.marks, first=answer)
        )
        return True


def _revised(first: Answer, second: Answer) -> Answer:
    """A draft that the second answer passes over stands as it was. Its citations always do."""
    finals = {(each.draft or "").strip().upper(): each for each in second.rules}
    for place, draft in enumerate(first.rules):
        if final := finals.get(f"D{place + 1}"):
            changes = final.model_dump(include=set(REVISED), exclude_unset=True)
            first.rules[place] = draft.model_copy(update=changes | {"same_as": final.same_as or draft.same_as})
    return first


def _cause(talk: Talk, mistake: BadAnswer) -> str:
    if not talk.reply or talk.reply.refused:
        return str(mistake)
    hint = " Raise M2_MODEL_ANSWER_TOKENS." if talk.reply.cut_off else ""
    return f"The model's answer could not be used, even after one repair: {mistake}.{hint}"
