"""Run many detectors over a text in one linear pass."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import re2

Span = tuple[int, int]

# Logs hold JSON inside strings, URL encoding and terminal colours, none of which leaves a word boundary.
BOUNDARY = r"(?:\b|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{1,12}m)"
MAX_AUTOMATON_BYTES = 32 << 20


def as_matched(text: str, start: int, end: int) -> Span | None:
    return start, end


class Detector(NamedTuple):
    """`pattern` (its first group, if it has one) finds a suspect; `confirm` gives the span to hide, or clears it."""

    label: str
    pattern: str
    confirm: Callable[[str, int, int], Span | None] = as_matched


class Finding(NamedTuple):
    start: int
    end: int
    label: str


class Scanner:
    def __init__(self, detectors: Sequence[Detector]) -> None:
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.max_mem = MAX_AUTOMATON_BYTES
        self._detectors = [(detector, re2.compile(detector.pattern.encode(), options)) for detector in detectors]
        self._any = re2.Set.SearchSet(options)
        for detector in detectors:
            self._any.Add(detector.pattern.encode())
        self._any.Compile()

    def scan(self, text: str) -> list[Finding]:
        """Findings in order. Those that overlap become one, so that no part of either shows."""
        # One byte for each character keeps the offsets equal, and lets lone surrogates through.
        data = text.encode("latin-1", "replace")
        suspects = self._any.Match(data)
        if not suspects:
            return []
        findings = [finding for index in sorted(suspects) for finding in self._confirmed(index, text, data)]
        merged: list[Finding] = []
        for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
            if not merged or finding.start >= merged[-1].end:
                merged.append(finding)
            elif finding.end > merged[-1].end:
                merged[-1] = merged[-1]._replace(end=finding.end)
        return merged

    def _confirmed(self, index: int, text: str, data: bytes) -> Iterator[Finding]:
        detector, pattern = self._detectors[index]
        group = min(pattern.groups, 1)
        covered = 0
        for match in pattern.finditer(data):
            start, end = match.span(group)
            if end > covered and (span := detector.confirm(text, start, end)):
                covered = span[1]
                yield Finding(*span, detector.label)
