"""A CSV file's rows as records, with the separator and the header found by the columns that the header names."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from trajectories.formats.parts.format import NumberedRecords

COLUMNS = {
    "run": (
        *("conversationid", "sessionid", "trajectoryid", "runid", "threadid", "chatid", "traceid", "dialogueid"),
        *(
            "dialogid",
            "ticketid",
            "convid",
            "conversation",
            "session",
            "trajectory",
            "run",
            "thread",
            "chat",
            "dialogue",
            "episodeid",
            "episode",
            "caseid",
            "taskid",
        ),
    ),
    "role": ("role", "speaker", "sender", "from", "author", "actor", "messagerole", "authorrole", "sendertype", "type"),
    "text": ("content", "text", "message", "body", "utterance", "messagetext", "messagecontent", "value"),
    "tool": ("tool", "toolname", "function", "functionname"),
    "arguments": ("arguments", "args", "toolarguments", "toolargs", "toolinput", "parameters"),
    "observation": ("observation", "toolresult", "tooloutput", "result", "output"),
    "tool_calls": ("toolcalls",),
    "call_id": ("toolcallid", "callid"),
    "error": ("error", "iserror", "toolerror"),
    "task": ("task", "goal", "instruction"),
    "outcome": ("outcome", "success", "resolved", "passed", "reward"),
    "order": ("turn", "step", "turnindex", "stepindex", "turnid", "messageindex", "sequence", "seq", "position"),
    "time": ("timestamp", "createdat", "sentat", "datetime", "time", "date"),
}
SEPARATORS = ",;\t|"
MAX_LINES_ABOVE_HEADER = 30
NOT_A_LETTER = re.compile(r"[^a-z]")

# The reader's own limit on a line's length is the one that counts.
csv.field_size_limit(2**31 - 1)


def table_rows(head: str, lines: Iterator[str]) -> NumberedRecords | None:
    for number, line in enumerate(
        head.replace("\r\n", "\n").replace("\r", "\n").split("\n")[:MAX_LINES_ABOVE_HEADER], 1
    ):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = [_plain(cell) for cell in cells]
            positions = {
                column: header.index(name)
                for column, names in COLUMNS.items()
                for name in names[::-1]
                if name in header
            }
            if positions.keys() >= {"role", "text"}:
                if "run" not in positions and _repeats(head, separator, header, number):
                    positions["run"] = header.index("id")
                return _rows(islice(lines, number, None), separator, header, positions, number)
    return None


def _repeats(head: str, separator: str, header: list[str], above: int) -> bool:
    """Whether a column named only "id" names conversations. If no value repeats, it numbers the rows."""
    if "id" not in header:
        return False
    rows = csv.reader(head.splitlines()[above:], delimiter=separator)
    ids = [row[header.index("id")] for row in rows if len(row) == len(header) and any(row)]
    return len(set(ids)) < len(ids)


def _plain(cell: str) -> str:
    return NOT_A_LETTER.sub("", cell.lower())


def _rows(
    lines: Iterator[str], separator: str, header: list[str], positions: dict[str, int], above: int
) -> NumberedRecords:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    run = ""
    while True:
        line = above + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            yield line, {"csv_row": None, "fault": "A quotation mark is not closed, or not doubled inside a cell."}
            continue
        row = {column: cells[at] if at < len(cells) else "" for column, at in positions.items()}
        if any(cells[len(header) :]):
            yield line, {"csv_row": None, "fault": "The row has more cells than the header. Put its text in quotes."}
        elif any(cells) and _plain(row["role"]) != header[positions["role"]]:
            # Spreadsheets often name a conversation on its first row only.
            run = row.get("run") or run
            yield line, {"csv_row": row | {"run": run}}
