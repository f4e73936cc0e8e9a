"""A CSV file with a row per message or tool call."""

from datetime import UTC, datetime

from dateutil import parser

from m2client.trajectory import Trajectory
from trajectories.formats.parts.format import BadLog, Format, Pieces, Record
from trajectories.formats.parts.messages import CALL_ROLES, RESULT_ROLES, ROLES, add_message
from trajectories.formats.parts.outcomes import as_outcome
from trajectories.formats.parts.table import table_rows
from trajectories.formats.parts.transcript import Transcript
from trajectories.formats.parts.values import as_time

NO_VALUE = frozenset({"", "null", "none", "nan", "n/a", "na", "-", "#n/a"})
NO_ERROR = frozenset({"false", "no", "n", "0", "0.0", "f"})
MAX_DATE_CHARS = 40


def pieces(record: Record) -> Pieces:
    row = record["csv_row"]
    if row is None:
        raise BadLog(record["fault"])
    role = row["role"].lower().replace(" ", "_")
    if role not in ROLES and role not in RESULT_ROLES and role not in CALL_ROLES:
        raise BadLog("The row's role is not one of user, assistant, system or tool.")
    given = {column: cell for column, cell in row.items() if column == "text" or cell.lower() not in NO_VALUE}
    yield row["run"], given | {"role": role}


def read(rows: list[Record]) -> Trajectory:
    times = [_time_in(row.get("time", "")) for row in rows]
    numbers = [row.get("order", "") for row in rows]
    if all(number.isdecimal() for number in numbers):
        rows = sorted(rows, key=lambda row: int(row["order"]))
    elif all(times):
        rows = [row for _, row in sorted(zip(times, rows, strict=True), key=lambda pair: pair[0] or 0)]
    transcript = Transcript()
    for row in rows:
        _add_row(transcript, row)
    return transcript.finish(
        id=rows[0].get("run"),
        task=next((row["task"] for row in rows if "task" in row), ""),
        outcome=as_outcome(next((row["outcome"] for row in reversed(rows) if "outcome" in row), None)),
        started=min(filter(None, times), default=None) if all(times) else None,
    )


def _add_row(transcript: Transcript, row: Record) -> None:
    call_id = row.get("call_id")
    failed = row["error"].lower() not in NO_ERROR if "error" in row else None
    if row["role"] in RESULT_ROLES:
        if "tool" in row and not transcript.has_unanswered_call:
            transcript.call(row["tool"], row.get("arguments"), call_id)
        transcript.answer(row.get("observation") or row["text"], call_id, error=failed)
    elif "tool" in row:
        transcript.say("agent", row["text"])
        transcript.call(row["tool"], row.get("arguments"), call_id)
        if "observation" in row or failed:
            transcript.answer(row.get("observation"), call_id, error=failed)
    else:
        add_message(transcript, {"role": row["role"], "content": row["text"], "tool_calls": row.get("tool_calls")})


def _time_in(cell: str) -> datetime | None:
    """The time, unless it could be read two ways, as 01/02/2025 can. The rows then keep the file's order."""
    if not cell or len(cell) > MAX_DATE_CHARS:
        return None
    if moment := as_time(cell):
        return moment
    try:
        # Two different defaults also reveal a date that lacks its year or day.
        month_first = parser.parse(cell, default=datetime(2000, 1, 1, tzinfo=UTC))
        day_first = parser.parse(cell, dayfirst=not cell[:4].isdigit(), default=datetime(2004, 3, 2, tzinfo=UTC))
    except (ValueError, OverflowError):
        return None
    return month_first if month_first == day_first else None


FORMAT = Format(
    "csv", "CSV with a row per message", lambda record: "csv_row" in record, read, pieces, split_text=table_rows
)
