"""What conditions and selection add to a query: python -m benchmarks.conditions"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

from insights.rules.conditions import ConditionIndex, Facts, parse_condition
from insights.rules.selection import Rule, select

QUERIES = 200
# Evaluating every condition is slow, so it gets fewer queries.
SCANNED_QUERIES = 5
Numbered = Callable[[int], dict[str, Any]]
# For each kind, the nth condition and a context that meets it alone.
KINDS: dict[str, tuple[Numbered, Numbered]] = {
    "one end user each": (lambda n: {"agent": "a", "user": f"u{n}"}, lambda n: {"agent": "a", "user": f"u{n}"}),
    "one glob each": (lambda n: {"path": {"glob": f"team{n}/**/*.py"}}, lambda n: {"path": f"team{n}/api/views.py"}),
    "one domain each": (lambda n: {"url": {"domain": f"s{n}.example"}}, lambda n: {"url": f"https://www.s{n}.example"}),
}


def median_microseconds(run: Callable[[Any], object], arguments: list[Any]) -> str:
    spent = []
    for argument in arguments:
        start = time.perf_counter()
        run(argument)
        spent.append(time.perf_counter() - start)
    return f"{statistics.median(spent) * 1e6:,.0f}"


def measure_conditions(size: int, condition: Numbered, context: Numbered) -> tuple[str, str]:
    index, parsed = ConditionIndex(), [parse_condition(condition(n)) for n in range(size)]
    for n in range(size):
        index.add(condition(n))
    contexts = [context(n) for n in random.Random(0).choices(range(size), k=QUERIES)]
    return (
        median_microseconds(index.matching, [Facts("", each) for each in contexts]),
        median_microseconds(
            lambda facts: [each for each in parsed if each.evaluate(facts)],
            [Facts("", each) for each in contexts[:SCANNED_QUERIES]],
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 55_000])
    sizes = parser.parse_args().sizes
    print("| conditions | distinct | indexed, median µs | each evaluated, median µs |\n|---|---|---|---|")
    for kind, (condition, context) in KINDS.items():
        for size in sizes:
            print(f"| {kind} | {size:,} | {' | '.join(measure_conditions(size, condition, context))} |")
    ranked = [(Rule(n, f"r{n}", f"Filling in form {n}", f"Check field {n} first."), 0.5) for n in range(10)]
    selecting = median_microseconds(
        lambda rules: select([], rules, k=5, superseders=lambda rule: (), max_tokens=1000), [ranked] * QUERIES
    )
    print(f"\nSelecting five rules that have been served before: {selecting} µs at the median.")


if __name__ == "__main__":
    main()
