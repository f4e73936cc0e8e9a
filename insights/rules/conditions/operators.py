"""The operators. Each checks its operand when built, tests one value, and says what a passing value must contain."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from packaging.version import Version

from insights.rules.conditions import readers
from insights.rules.conditions.facts import Item, as_text
from insights.rules.conditions.globs import parse_globs, read_path
from insights.rules.limits import MAX_OPERAND_CHARS

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
    "": operator.eq,
}
_DOMAIN = re.compile(r"[\w.-]+")


class Operator:
    phrase: ClassVar[str]
    help: ClassVar[str]
    # What a value must be for the operator to judge it.
    expects: ClassVar[str] = "text"
    takes_list: ClassVar[bool] = True
    read: Callable[[str], Any] = staticmethod(readers.read_folded)
    # Whether each of `needs()` is the whole of a passing value, rather than a part of it.
    needs_whole: ClassVar[bool] = False

    def __init__(self, operand: Any) -> None:
        if isinstance(operand, list) and not self.takes_list:
            raise ValueError("takes one value, not a list. Use “any” for alternatives.")
        if operand == []:
            raise ValueError("an empty list matches nothing. List at least one value.")
        self.operands = [_operand_text(value) for value in (operand if isinstance(operand, list) else [operand])]
        self.prepare()

    def prepare(self) -> None:
        self.wanted: Any = frozenset(map(self.read, self.operands))

    def passes(self, value: Any) -> bool:
        raise NotImplementedError

    def needs(self) -> Sequence[Sequence[str]] | None:
        """For the index: a passing value, as read, contains every text of at least one of these groups."""
        return [[text] for text in self.wanted]


def _operand_text(value: Any) -> str:
    if value is None:
        raise ValueError("has no value. To test for a missing key, write {exists: false}.")
    if isinstance(value, dict | list | tuple | set | bytes):
        raise ValueError("takes text, numbers, true or false. Use “any” to combine whole conditions.")
    text = as_text(value)
    if isinstance(value, float) and readers.read_number(text) is None:
        raise ValueError(f"{text} is not a JSON number.")
    if not text:
        raise ValueError("is blank, and a blank value counts as missing. To test for that, write {exists: false}.")
    if len(text) > MAX_OPERAND_CHARS:
        raise ValueError(f"is longer than {MAX_OPERAND_CHARS} characters.")
    return text


class Is(Operator):
    phrase = "is"
    help = "Equals one of these. Letter case is ignored, except under keys that hold identifiers."
    needs_whole = True

    def passes(self, value: str) -> bool:
        return value in self.wanted


class Exact(Is):
    phrase = "is exactly"
    help = "Equals one of these, in the same letter case."
    read = staticmethod(readers.read_exact)


class IsIdentifier(Exact):
    phrase = Is.phrase


class Contains(Operator):
    phrase = "contains"
    help = "Text has one of these anywhere in it; a list has one of these as a whole item."

    def passes(self, value: str) -> bool:
        return value in self.wanted if isinstance(value, Item) else any(part in value for part in self.wanted)


class Words(Operator):
    phrase = "mentions"
    help = "Has one of these whole words or phrases."
    read = staticmethod(readers.read_words)

    def prepare(self) -> None:
        super().prepare()
        if not all(phrase.strip() for phrase in self.wanted):
            raise ValueError("has a value with no word in it. Use “contains” for punctuation.")

    def passes(self, value: str) -> bool:
        return any(phrase in value for phrase in self.wanted)


class Domain(Operator):
    phrase = "is in the domain"
    help = "A host, URL or e-mail address in one of these domains or their subdomains."
    expects = "a host, URL or e-mail address"
    read = staticmethod(readers.read_host)

    def prepare(self) -> None:
        for domain in self.operands:
            if not (_DOMAIN.fullmatch(domain) and domain.strip(".")):
                meant = (self.read(domain.replace("*", "")) or "").strip(".") or "example.com"
                raise ValueError(f"“{domain}” is not a bare domain. Write “{meant}”; subdomains are included.")
        self.wanted = tuple(map(self.read, self.operands))

    def passes(self, value: str) -> bool:
        return value.endswith(self.wanted)


class PathGlob(Operator):
    phrase = "matches"
    help = "A path that matches one of these globs, such as src/**/*.{ts,tsx}."
    read = staticmethod(read_path)

    def prepare(self) -> None:
        if any(pattern.startswith("!") for pattern in self.operands):
            raise ValueError("a glob cannot begin with “!”. Put it under “not”.")
        self.wanted = [glob for pattern in self.operands for glob in parse_globs(pattern)]

    def passes(self, value: str) -> bool:
        return any(glob.matches(value) for glob in self.wanted)

    def needs(self) -> list[list[str]]:
        return [glob.literals() for glob in self.wanted]


class Comparison(Operator):
    expects = "a number"
    takes_list = False
    read = staticmethod(readers.read_number)
    compare: Callable[[Any, Any], bool]

    def prepare(self) -> None:
        self.wanted = self.read(text := self.operands[0])
        if self.wanted is None:
            hint = ' For versions, write {version: ">=1.2.3"}.' if readers.read_version(text) else ""
            raise ValueError(f"“{text}” is not a number.{hint}")

    def passes(self, value: Any) -> bool:
        return self.compare(value, self.wanted)

    def needs(self) -> None:
        return None


class Above(Comparison):
    phrase = "is more than"
    help = "A number greater than this."
    compare = staticmethod(operator.gt)


class AtLeast(Comparison):
    phrase = "is at least"
    help = "A number greater than or equal to this."
    compare = staticmethod(operator.ge)


class Below(Comparison):
    phrase = "is less than"
    help = "A number less than this."
    compare = staticmethod(operator.lt)


class AtMost(Comparison):
    phrase = "is at most"
    help = "A number less than or equal to this."
    compare = staticmethod(operator.le)


class VersionRange(Operator):
    phrase = "is version"
    help = "A version within this range, such as >=1.2, <2."
    expects = "a version"
    takes_list = False
    read = staticmethod(readers.read_version)

    def __init__(self, operand: Any) -> None:
        if isinstance(operand, int | float):
            raise ValueError('needs quotes, or 1.10 would be read as 1.1. Write a range such as ">=1.10, <2".')
        super().__init__(operand)

    def prepare(self) -> None:
        self.wanted = []
        for bound in map(str.strip, self.operands[0].split(",")):
            sign = next(sign for sign in _COMPARISONS if bound.startswith(sign))
            if (version := self.read(bound.removeprefix(sign))) is None:
                raise ValueError(f'“{bound}” is not a version comparison. Write a range such as ">=1.2, <2".')
            self.wanted.append((_COMPARISONS[sign], version))

    def passes(self, value: Version) -> bool:
        return all(compare(value, version) for compare, version in self.wanted)

    def needs(self) -> None:
        return None


class Exists(Operator):
    """Judges the key rather than a value, so the tree has a node of its own for it."""

    phrase = "is sent"
    help = "true: the key has a value. false: it is missing, null, blank or an empty list."
    takes_list = False

    def prepare(self) -> None:
        if self.operands[0].casefold() not in ("true", "false"):
            raise ValueError("takes true or false.")
        self.wanted = self.operands[0].casefold() == "true"


OPERATORS: dict[str, type[Operator]] = {
    "is": Is,
    "exact": Exact,
    "contains": Contains,
    "words": Words,
    "glob": PathGlob,
    "domain": Domain,
    "gt": Above,
    "gte": AtLeast,
    "lt": Below,
    "lte": AtMost,
    "version": VersionRange,
    "exists": Exists,
}
TASK_OPERATORS = ("words", "contains")
