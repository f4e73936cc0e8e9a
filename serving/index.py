"""One bank's releases, in memory. An index never changes: a change makes a new one over the same rows."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from insights.embedding.encoders import Vectors
from insights.rules.conditions import Facts
from serving.audience import Audience
from serving.rows import NEVER, Published, RowStore, ServedRule
from serving.step_rules import StepRules, at_paths

CACHED_AUDIENCES = 128

# Those who ask for one release on one day, and meet the same conditions.
_Callers = tuple[int, date, frozenset[int]]


class Changes(NamedTuple):
    """Publications that are new or have changed, with `counts[i]` rows of `facets` for each."""

    published: Sequence[Published]
    facets: Vectors
    counts: NDArray[np.intp]


def _remember(cache: dict[Any, Any], key: Any, value: Any) -> None:
    if len(cache) >= CACHED_AUDIENCES:
        cache.clear()
    cache[key] = value


# For a release that an index does not hold, it gives an index that does.
Elsewhere = Callable[[int], "RuleIndex | None"]


def _nowhere(release: int) -> None:
    """An index that holds every release needs no other."""


class RuleIndex:
    def __init__(
        self, store: RowStore, until: NDArray[np.int32] | None = None, elsewhere: Elsewhere = _nowhere
    ) -> None:
        self._store = store
        self._elsewhere = elsewhere
        # The first release that a row is no longer in. This is all that indexes over one store differ in.
        self._until = np.empty(0, np.int32) if until is None else until
        self._audiences: dict[_Callers, Audience] = {}
        self._step_rules: dict[tuple[_Callers, int, frozenset[tuple[int, str]]], StepRules] = {}

    def changed(self, changes: Iterable[Changes]) -> "RuleIndex":
        """A publication that changed has its old rows hidden and gets new ones."""
        store = self._store
        # Rows past this index's own come from a load that broke off, and stay hidden.
        until = [np.pad(self._until, (0, store.count - len(self._until)))]
        known = store.columns["publication"][: len(self._until)]
        seen = []
        for published, facets, counts in changes:
            seen.append(np.array([each.publication for each in published]))
            kept = np.array([not each.withdrawn for each in published])
            if batch := [each for each in published if not each.withdrawn]:
                store.append(batch, facets[np.repeat(kept, counts)], counts[kept])
                until.append(np.repeat(np.array([each.until or NEVER for each in batch], np.int32), counts[kept]))
        if not seen:
            return self
        until[0][: len(known)][np.isin(known, np.concatenate(seen))] = 0
        return RuleIndex(store, np.concatenate(until), self._elsewhere)

    def backed_by(self, elsewhere: Elsewhere) -> "RuleIndex":
        return RuleIndex(self._store, self._until, elsewhere)

    @property
    def rows(self) -> int:
        return len(self._until)

    @property
    def ended_rows(self) -> int:
        """Those that the newest release does not have."""
        return int(np.count_nonzero(self._until != NEVER))

    def audience(self, release: int, today: date, facts: Facts) -> Audience:
        """The rules that this caller may get. Callers who meet the same conditions share the result."""
        index = self._elsewhere(release) or self
        return index._audience(index._callers(release, today, facts))

    def step_rules(self, release: int, today: date, facts: Facts, usual: int, *, paths: bool = False) -> StepRules:
        """`usual` is the release that the caller would get if no experiment gave it another."""
        if other := self._elsewhere(release):
            return other.step_rules(release, today, facts, usual, paths=paths)
        callers = self._callers(release, today, facts)
        tests = self._store.conditions.path_tests(facts) if paths else {}
        rules = self._step_rules.get(key := (callers, usual, frozenset(tests.items())))
        if rules is None:
            audience, eligible = self._audience(callers), self._eligible(callers)
            stepped = eligible & self._column("step")
            unranked = stepped & ~self._column("always") & ~self._column("early")
            others = Audience(self._store, eligible & ~unranked) if unranked.any() else audience
            held = list(map(self._store.rule, np.flatnonzero(stepped).tolist()))
            if tests:
                rows = np.flatnonzero(self._eligible((release, today, frozenset(tests)))).tolist()
                held += at_paths((self._store.rule(row), tests[self._column("condition").item(row)]) for row in rows)
            if usual != release:
                held = self.step_rules(usual, today, facts, usual, paths=paths).binding_over(held)
            rules = StepRules(held, audience, others)
            _remember(self._step_rules, key, rules)
        return rules

    def named(self, release: int, ids: Collection[str]) -> list[ServedRule]:
        """The release's rules with these ids, whatever their conditions and dates."""
        if other := self._elsewhere(release):
            return other.named(release, ids)
        rows = np.flatnonzero(np.isin(self._column("id_hash"), [hash(id) for id in ids]) & self._in_release(release))
        return list({rule.id: rule for rule in map(self._store.rule, rows.tolist()) if rule.id in ids}.values())

    def everyone(self, release: int) -> Audience:
        """The whole release, whatever its conditions and dates."""
        index = self._elsewhere(release) or self
        return Audience(index._store, index._in_release(release))

    def _callers(self, release: int, today: date, facts: Facts) -> _Callers:
        return release, today, frozenset(self._store.conditions.matching(facts))

    def _audience(self, callers: _Callers) -> Audience:
        audience = self._audiences.get(callers)
        if audience is None:
            audience = Audience(self._store, self._eligible(callers))
            _remember(self._audiences, callers, audience)
        return audience

    def _eligible(self, callers: _Callers) -> NDArray[np.bool_]:
        release, today, met = callers
        is_met = np.zeros(len(self._store.conditions), bool)
        is_met[list(met)] = True
        eligible = self._in_release(release) & is_met.take(self._column("condition"))
        return eligible & (self._column("last_day") >= today.toordinal())

    def _in_release(self, release: int) -> NDArray[np.bool_]:
        return (self._column("since") <= release) & (release < self._until)

    def _column(self, name: str) -> NDArray:
        return self._store.columns[name][: len(self._until)]
