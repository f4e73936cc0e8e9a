import csv
import io
from collections.abc import Iterator
from itertools import islice

from insights.rules.files.entries import Reading, Unreadable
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
    return read_table(_rows(text, separator_of(text) or ","))


def _rows(text: str, separator: str) -> Iterator[Row]:
    # Strict, since a quote that is never closed would swallow the rules after it.
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = rows.line_num + 1
        try:
            yield next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            raise Unreadable(
                f"The CSV cannot be read from here on: {error}. Check the quotes.", f"line {line}"
            ) from None
