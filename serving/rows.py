"""Compact, append-only storage for a bank's publications: a row for each facet of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from insights.embedding.bit_index import BitIndex, Rows
from insights.embedding.encoders import Vectors
from insights.rules.conditions import ConditionIndex
from insights.rules.selection import Rule

# Up to this many rows are all scored exactly. More go through the sign index first.
EXACT_ROWS = 512
FIRST_CAPACITY = 1024
# Memory that is reserved costs nothing until it is written, while each move briefly holds two copies.
GROWTH = 4
CACHED_RULES = 8192
# Vectors are held as 16-bit integers, which every CPU turns into floats quickly.
SCALE = 2**15 - 1
NEVER = 2**31 - 1

COLUMNS = {
    "publication": np.int64,
    "since": np.int32,
    "last_day": np.int32,
    "condition": np.int32,
    "priority": np.int16,
    "always": np.bool_,
    "general": np.bool_,
    "step": np.bool_,
    "early": np.bool_,
    # Finds a rule by its id, without a table of all ids.
    "id_hash": np.int64,
}


class Published(NamedTuple):
    """A revision, and the releases that hold it."""

    publication: int
    since: int
    until: int | None
    withdrawn: bool
    id: str
    revision: int
    trigger: str
    rule: str
    category: str = ""
    priority: int = 0
    always: bool = False
    expires: date | None = None
    condition: dict[str, Any] = {}
    supersedes: list[str] = []
    conflicts: list[str] = []
    general: bool = False
    step: dict[str, Any] = {}


@dataclass(eq=False)
class ServedRule(Rule):
    category: str = ""
    expires: date | None = None
    general: bool = False
    revision: int = field(default=0, kw_only=True)

    @classmethod
    def of(cls, id: str, revision: int, source: Any) -> "ServedRule":
        """From anything that has a wording's fields."""
        return cls(id, id, *_wording_of(source), revision=revision)


_wording_of = attrgetter(*(each.name for each in fields(ServedRule) if each.name not in ("id", "name", "revision")))
_decoder = msgspec.msgpack.Decoder(Published)


def _pack(published: Published) -> bytes:
    # Copied, since what msgspec returns keeps the room that it grew into: a third more.
    return memoryview(msgspec.msgpack.encode(published)).tobytes()


@lru_cache(CACHED_RULES)
def _unpack(packed: bytes) -> ServedRule:
    published = _decoder.decode(packed)
    rule = ServedRule.of(published.id, published.revision, published)
    rule.since = published.since
    return rule


class RowStore:
    """One thread appends while any number read the rows that were there before."""

    def __init__(self, dimensions: int) -> None:
        self.count = 0
        self.columns: dict[str, NDArray] = {name: np.empty(FIRST_CAPACITY, kind) for name, kind in COLUMNS.items()}
        self.conditions = ConditionIndex()
        # By the id of the rule that they supersede.
        self.superseders: dict[str, list[int]] = {}
        self.bit_index: BitIndex | None = None
        self._vectors = np.empty((FIRST_CAPACITY, dimensions), np.int16)
        self._packed: list[bytes] = []

    def append(self, batch: Sequence[Published], facets: Vectors, counts: NDArray[np.intp]) -> None:
        """`facets` holds `counts[i]` rows for `batch[i]`, in order."""
        values: dict[str, list[int]] = {
            "publication": [each.publication for each in batch],
            "since": [each.since for each in batch],
            "last_day": [each.expires.toordinal() if each.expires else NEVER for each in batch],
            "condition": [self.conditions.add(each.condition) for each in batch],
            "priority": [each.priority for each in batch],
            "always": [each.always for each in batch],
            "general": [each.general for each in batch],
            "step": [bool(each.step) for each in batch],
            "early": ["early" in each.step for each in batch],
            "id_hash": [hash(each.id) for each in batch],
        }
        for name, column in values.items():
            self.columns[name] = self._extended(self.columns[name], np.repeat(column, counts))
        self._vectors = self._extended(self._vectors, np.rint(facets.clip(-1, 1) * SCALE))
        for each, count in zip(batch, counts.tolist(), strict=True):
            for superseded in each.supersedes:
                self.superseders.setdefault(superseded, []).append(len(self._packed))
            self._packed += [_pack(each)] * count
        self.count += len(facets)
        if self.count > EXACT_ROWS:
            if self.bit_index is None:
                self.bit_index = BitIndex(facets.shape[1])
            self.bit_index.add(self._vectors[len(self.bit_index) : self.count])

    def rule(self, row: int) -> ServedRule:
        return _unpack(self._packed[row])

    def scores(self, rows: Rows, task: Vectors) -> NDArray[np.float32]:
        # A product for each pair: a matrix product's rounding depends on where in the matrix a row stands.
        products = np.vecdot(self._vectors.take(rows, axis=0).astype(np.float32), task[:, None])
        return products.max(axis=0) / SCALE

    def _extended(self, array: NDArray, more: NDArray) -> NDArray:
        end, capacity = self.count + len(more), len(array)
        if end > capacity:
            while end > capacity:
                capacity *= GROWTH
            array, old = np.empty((capacity, *array.shape[1:]), array.dtype), array
            array[: self.count] = old[: self.count]
        array[self.count : end] = more
        return array
