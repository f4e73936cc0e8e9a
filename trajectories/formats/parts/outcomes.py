"""How logs say that a run, or one tool call, went well or badly."""

import re
from typing import Any

from m2client.trajectory import Outcome
from trajectories.formats.parts.format import Record
from trajectories.formats.parts.values import as_name, decoded, dig, first

SUCCESS_WORDS = frozenset({"success", "successful", "succeeded", "pass", "passed", "resolved", "true", "yes", "1"})
FAILURE_WORDS = frozenset({"failure", "fail", "failed", "unresolved", "error", "false", "no", "0"})
VERDICT_KEYS = ("outcome", "reward", "resolved", "passed", "is_correct", "success")
FULL_REWARD = 1 - 1e-6

# Shells report an exit code at the start or at the end of their output.
EDGE_CHARS = 200
EXIT_CODE = re.compile(
    r"(?:<returncode>\s?|^Exit code:? |^Process exited with code |^Command exited with code "
    r"|^\[(?:The command completed|Command finished) with exit code )(-?\d{1,9})",
    re.MULTILINE,
)
ERROR_OPENING = re.compile(
    r"\s{0,9}(?:(?:Error|ERROR)\b|(?:error|fatal):|(?:\w{1,20} )?[\w.]{0,60}(?:Error|Exception):|Traceback \(most"
    r"|<(?:tool_use_)?error>|<exception>|Failed to |An error occurred|Ran into \[Errno|apply_patch verification failed)"
)
ERROR_FIELD = re.compile(r'"(?:error|is_?[eE]rror|exit_?[cC]ode|returncode|success"\s?:\s?false|status"\s?:\s?"[eEfF])')


def as_outcome(value: Any) -> Outcome:
    """A verdict given as a word, a flag or a reward. Partial credit is neither success nor failure."""
    if isinstance(value, str):
        word = value.strip().lower().removesuffix(".0")
        return "success" if word in SUCCESS_WORDS else "failure" if word in FAILURE_WORDS else "unknown"
    if isinstance(value, int | float):
        return "success" if value >= FULL_REWARD else "failure" if value <= 0 else "unknown"
    return "unknown"


def outcome_in(record: Record) -> Outcome:
    """The verdict that a harness wrote beside a run."""
    return as_outcome(first(record, *VERDICT_KEYS))


def reports_failure(result: str) -> bool:
    """Whether a tool's result says that it failed, for logs that have no flag for it."""
    if result.startswith("{"):
        return bool(ERROR_FIELD.search(result)) and _fields_report_failure(decoded(result))
    exit_code = EXIT_CODE.search(result, 0, EDGE_CHARS) or EXIT_CODE.search(result, max(0, len(result) - EDGE_CHARS))
    if exit_code:
        return int(exit_code[1]) != 0
    return bool(ERROR_OPENING.match(result))


def _fields_report_failure(result: Any) -> bool:
    if not isinstance(result, dict):
        return False
    if first(result, "error", "is_error", "isError", "exit_code", "exitCode", "returncode"):
        return True
    # A status of "failed" can also describe the thing that was looked up, such as a payment.
    status_failed = as_name(result.get("status")).lower() in ("error", "failure")
    return status_failed or result.get("success") is False or bool(dig(result, "metadata", "exit_code"))
