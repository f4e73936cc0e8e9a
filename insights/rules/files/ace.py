"""ACE playbooks: `[shr-00001] helpful=3 harmful=0 :: advice` under section headings."""

import re

from insights.rules.files.entries import Reading, entry_from
from insights.rules.limits import MAX_CATEGORY_CHARS

_BULLET = re.compile(r"^\[[a-z]+-\d{3,}\][ \t]*(?:helpful=\d+ harmful=\d+ ::)?", re.MULTILINE)
_OPENING_CLAUSE = re.compile(r"((?:When|For|If|Before|After) [^,:(\n]{8,200})[,:(]")


def is_ace(text: str) -> bool:
    lines = (line for line in text[:10_000].split("\n") if line.strip() and not line.startswith("#"))
    return bool(_BULLET.match(next(lines, "")))


def read_ace(text: str) -> Reading:
    """Every playbook numbers its bullets from one, so those numbers are not kept as ids."""
    section = ""
    bullets: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if bullet := _BULLET.match(line):
            bullets.append((number, section, [line[bullet.end() :]]))
        elif line.startswith("## "):
            section = "-".join(re.findall(r"\w+", line.casefold()))[:MAX_CATEGORY_CHARS]
        elif bullets:
            bullets[-1][2].append(line)
    for number, section, lines in bullets:
        rule = "\n".join(lines).strip()
        # A section says what kind of advice this is. When it applies is in the bullet's opening words.
        opening = _OPENING_CLAUSE.match(rule)
        yield entry_from(f"line {number}", {"trigger": opening and opening[1], "rule": rule, "category": section})
