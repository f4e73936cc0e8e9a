import json
from typing import Any

from insights.rules.files.entries import Problem, Reading
from insights.rules.files.limits import MAX_NESTING
from insights.rules.files.records import read_record, read_records

SYNTAX_HINT = "JSON allows no comments, code fences or trailing commas."


def read_json(text: str) -> Reading:
    """One JSON document, or one on each line."""
    document = _parse(text, 0)
    if not isinstance(document, Problem):
        yield from read_records(document)
        return
    lines = [(number, line) for number, line in enumerate(text.split("\n")) if line.strip()]
    if not any(line.startswith("{") and line.rstrip().endswith("}") for _, line in lines):
        yield document
        return
    for number, line in lines:
        record = _parse(line.rstrip().removesuffix(","), number)
        yield record if isinstance(record, Problem) else read_record(f"line {number + 1}", record)


def _parse(text: str, lines_above: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        cause = f"This is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}. {SYNTAX_HINT}"
        return Problem(f"line {lines_above + error.lineno}", cause)
    except ValueError:
        return Problem(f"line {lines_above + 1}", "The JSON holds a number that is too long to read.")
    except RecursionError:
        return Problem(f"line {lines_above + 1}", f"The JSON is nested more than {MAX_NESTING} levels deep.")
