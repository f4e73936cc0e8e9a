"""From what the model suggests to drafts that a reviewer can check."""

import re
from collections import Counter
from dataclasses import dataclass, field

from pydantic import ValidationError

from common.words import cut_at_word
from extraction.analysis.pages import host_of
from extraction.llm.reading.answers import Answer, Suggestion
from extraction.llm.reading.calls import Call
from extraction.llm.reading.checks import step_of
from extraction.llm.reading.citations import MIN_QUOTE_CHARS, citations_of
from extraction.llm.reading.excerpts import Excerpt
from extraction.llm.reading.passes import POLICY
from extraction.llm.reading.values import values_of, without_values
from extraction.proposal import Citation, Proposal, signature_of
from extraction.scope import place_of
from insights.rules.text import clean_text
from insights.rules.wording import Wording

MAX_WHY_CHARS = 400
MAX_EXAMPLES = 5
MAX_EXAMPLE_CHARS = 300
# Anything shorter is a label, or the form's own "When ...".
MIN_CHARS = 10
ONLY_CLAIMED = "These runs have no outcome, and only the agent says that they succeeded."
SEEN_ON_ONE_SITE = "Only one site showed this, but the model thinks it holds on any. Remove the condition if you agree."

DROP_REASONS = {
    "no_citation": "citing no step or passage that the model was shown",
    "doubted": "citing only runs in which the model found that the agent did nothing wrong",
    "bad_wording": "with no trigger, no rule or too long a wording",
    "too_many": "beyond the number asked for",
    "no_check": "with no step that works",
}


@dataclass
class Draft:
    suggestion: Suggestion
    proposal: Proposal
    # Why its step was left out.
    problem: str = ""


@dataclass
class Vetted:
    drafts: list[Draft] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)


def vet(answer: Answer, call: Call) -> Vetted:
    result = Vetted()
    values = values_of(call)
    mislabelled = {each.run.strip().upper() for each in answer.doubts or () if each.verdict == "label_wrong"}
    doubted = {excerpt.trajectory_id for letter, excerpt in call.lettered.items() if letter in mislabelled}
    for suggestion in answer.rules:
        cited = citations_of(suggestion, call)
        citations = _within_scope(suggestion, call, [each for each in cited if each.trajectory_id not in doubted])
        if len(result.drafts) == call.reading.most_rules:
            result.dropped["too_many"] += 1
        elif not (passage_of(suggestion, call) if call.reading is POLICY else citations):
            result.dropped["doubted" if cited else "no_citation"] += 1
        elif not (wording := _wording(suggestion, call, values)):
            result.dropped["bad_wording"] += 1
        else:
            wording.step, problem = step_of(suggestion.step if "step" in call.reading.fields else None, values)
            signature = signature_of("model", wording.trigger, wording.rule)
            why = _why(suggestion, call, values, citations)
            proposal = Proposal(signature, call.reading.kind, wording, why, citations, origin="model")
            result.drafts.append(Draft(suggestion, proposal, problem))
    return result


def passage_of(suggestion: Suggestion, call: Call) -> str:
    """The quote, if the policy holds it."""
    quote = " ".join((suggestion.quote or "").split())
    return quote if len(quote) >= MIN_QUOTE_CHARS and quote in " ".join(call.told.split()) else ""


def _within_scope(suggestion: Suggestion, call: Call, citations: list[Citation]) -> list[Citation]:
    """A candidate is scoped to where its evidence comes from, so one place's rule keeps only that place's runs."""
    runs = {excerpt.trajectory_id: excerpt for excerpt in call.excerpts}
    text = f"{suggestion.trigger} {suggestion.rule}"
    named = [each for each in citations if _names_site(text, runs[each.trajectory_id].site)]
    if not (citations and (named or suggestion.scope == "here")):
        return citations
    places = {each: place_of(runs[each.trajectory_id].run.context) for each in named or citations}
    commonest = Counter(places.values()).most_common(1)[0][0]
    return [each for each, place in places.items() if place == commonest]


def _names_site(text: str, site: str) -> bool:
    return "." in site and bool(re.search(rf"(?<![\w.]){re.escape(host_of(site))}\b", text, re.I))


def _why(suggestion: Suggestion, call: Call, values: dict[str, str], citations: list[Citation]) -> str:
    if call.reading is POLICY:
        return f"It enforces this passage: “{cut_at_word(passage_of(suggestion, call), MAX_WHY_CHARS)}”"
    why = cut_at_word(without_values(clean_text(suggestion.why or ""), values), MAX_WHY_CHARS)
    cited = [each for each in call.excerpts if any(own.trajectory_id == each.trajectory_id for own in citations)]
    only_claimed = all((each.run.outcome, each.run.claimed) == ("unknown", "success") for each in cited)
    notes = [ONLY_CLAIMED] * only_claimed + [SEEN_ON_ONE_SITE] * _could_be_wider(suggestion, cited)
    return " ".join([why, *notes]).strip()


def _could_be_wider(suggestion: Suggestion, cited: list[Excerpt]) -> bool:
    """Its evidence limits it to one site, which neither the model nor its words ask for."""
    sites = {host_of(each.site) for each in cited}
    if suggestion.scope != "anywhere" or len(sites) != 1 or "" in sites:
        return False
    return not _names_site(f"{suggestion.trigger} {suggestion.rule}", sites.pop())


def _wording(suggestion: Suggestion, call: Call, values: dict[str, str]) -> Wording | None:
    texts = (suggestion.trigger, suggestion.rule, *(suggestion.examples or ())[:MAX_EXAMPLES])
    trigger, rule, *examples = (without_values(clean_text(text), values) for text in texts)
    examples = [each for each in examples if MIN_CHARS <= len(each) <= MAX_EXAMPLE_CHARS]
    category = "-".join((suggestion.category or "").lower().replace("_", " ").split())
    if category not in call.reading.categories:
        category = next(iter(call.reading.categories))
    general = suggestion.reach == "general"
    try:
        wording = Wording(trigger=trigger, rule=rule, category=category, examples=examples, general=general)
    except ValidationError:
        return None
    return wording if min(len(trigger), len(rule)) >= MIN_CHARS else None
