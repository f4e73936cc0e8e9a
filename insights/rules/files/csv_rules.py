import csv
import io
from collections.abc import Iterator
from itertools import islice

from insights.rules.files.entries import Problem, Reading
from insights.rules.files.limits import MAX_ROWS_ABOVE_HEADER
from insights.rules.files.tables import Row, header_fit, read_table

SEPARATORS = ",;\t|"
HEAD_CHARS = 20_000


def separator_of(text: str) -> str | None:
    """The one that yields the best header. Rules are prose, and their commas mislead a count."""
    fits = {}
    for separator in SEPARATORS:
        rows = csv.reader(io.StringIO(text[:HEAD_CHARS]), delimiter=separator, skipinitialspace=True)
        fits[separator] = max(
            ((header_fit(row), len(row)) for row in islice(rows, MAX_ROWS_ABOVE_HEADER)), default=(0,)
        )
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else None


def read_csv(text: str) -> Reading:
    # Strict, since a quote that is never closed would silently swallow the rules after it.
    reader = csv.reader(io.StringIO(text), delimiter=separator_of(text) or ",", skipinitialspace=True, strict=True)
    problems = []

    def rows() -> Iterator[Row]:
        while True:
            line = reader.line_num + 1
            try:
                yield next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                cause = f"Lines {line} to {reader.line_num} are not valid CSV ({error}). Check the quotes."
                problems.append(Problem(f"line {line}", cause))
                yield []

    yield from read_table(rows())
    yield from problems
