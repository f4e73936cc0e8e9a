"""Keeps secrets out of a rule, and tells its author where it did."""

from functools import partial

from insights.rules.redacting import redacted
from insights.rules.steps import with_values
from insights.rules.wording import RuleTest, Wording
from m2client.redaction import PLACEHOLDER, Redactor
from m2client.steps.values import as_text


def without_secrets(wording: Wording, redactor: Redactor) -> Wording:
    """The wording as it will be stored, given `project.redactor(personal=False)`: a rule may name an address."""
    texts = {name: redacted(getattr(wording, name), redactor) for name in ("trigger", "rule", "examples")}
    tests = [_redacted_test(test, redactor) for test in wording.tests]
    step = with_values(wording.step, partial(_redacted_in_expression, redactor))
    fields = texts | {"tests": tests, "step": step}
    return wording if fields.items() <= vars(wording).items() else wording.model_copy(update=fields)


def _redacted_test(test: RuleTest, redactor: Redactor) -> RuleTest:
    texts = {name: redacted(getattr(test, name), redactor) for name in ("task", "context", "call")}
    return test.model_copy(update=texts)


def _redacted_in_expression(redactor: Redactor, value: str, field: str, quoted: bool) -> str:
    if not value.strip():
        return value
    if quoted:
        return redacted({field: value}, redactor)[field]
    return value if (hidden := redacted(value, redactor)) == value else f'"{hidden}"'


def secret_warnings(stored: Wording) -> list[str]:
    """For the author of a wording that has been through `without_secrets`. It never quotes what was replaced."""
    texts = {
        "the trigger": [stored.trigger],
        "the rule": [stored.rule],
        "an example": stored.examples,
        "the step": [stored.step.get("if", "")],
        "a test": [text for test in stored.tests for text in (test.task, as_text(test.context), as_text(test.call))],
    }
    found = dict.fromkeys(
        f"{match[0]} in {place}" for place, each in texts.items() for match in PLACEHOLDER.finditer("\n".join(each))
    )
    if not found:
        return []
    warnings = [
        f"Text that looked like a secret or a personal detail is replaced by a placeholder: {', '.join(found)}. "
        "Agents will not get the real value, so say where they can find it, such as in an environment variable."
    ]
    if PLACEHOLDER.search(stored.step.get("if", "")):
        warnings.append("The step compares with a placeholder, which no live call holds. Test for a pattern instead.")
    return warnings
