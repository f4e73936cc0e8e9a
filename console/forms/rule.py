from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from console.forms.condition import ConditionDraft
from console.forms.step import StepDraft
from insights.models import Insight
from insights.rules import limits
from insights.rules.conditions import ConditionError
from insights.rules.wording import Wording, describe_errors
from insights.views.refs import write_ref
from m2client.steps.validation import StepError
from teams.models import Project

UNWRITTEN = Wording.model_construct(rule="")
REACHES = {
    "always": ("Every task", "On top of the others"),
    "general": ("Any task with room", "Advice on any topic"),
    "tasks": ("Tasks like these", "Like its examples"),
    "step": ("At a step", "Can stop a call"),
}


def _start_of(wording: Wording) -> str:
    return "always" if wording.always else "general" if wording.general else "tasks"


class IdsField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [id.strip() for id in super().clean(value).split(",") if id.strip()]


class TextsField(forms.Field):
    """One input for each text, since a text may have several lines."""

    widget = forms.MultipleHiddenInput


class WordsForm(forms.Form):
    """What a rule says."""

    trigger = forms.CharField(
        label="When",
        required=False,
        widget=forms.Textarea({"rows": 1, "placeholder": "A customer asks for a refund", "class": "one-line"}),
    )
    rule = forms.CharField(
        widget=forms.Textarea(
            {"rows": 3, "placeholder": "Check the delivery date first. The 14 days run from delivery."}
        ),
        error_messages={"required": "Say what the agent should do."},
    )
    category = forms.CharField(
        required=False, max_length=limits.MAX_CATEGORY_CHARS, widget=forms.TextInput({"list": "categories"})
    )

    def validate_wording(self, fields: dict[str, Any]) -> Wording | None:
        try:
            return Wording(**fields)
        except ValidationError as error:
            for mistake, line in zip(error.errors(), describe_errors(error), strict=True):
                name = str(mistake["loc"][0])
                self.add_error(name if name in self.fields else None, line.removeprefix(f"{name}: "))
            return None


class RuleForm(WordsForm):
    ref = forms.CharField(required=False, widget=forms.HiddenInput)
    examples = TextsField(required=False)
    reach = forms.ChoiceField(required=False, choices=[(name, label) for name, (label, _) in REACHES.items()])
    start = forms.ChoiceField(
        required=False,
        choices=[(name, label) for name, (label, _) in REACHES.items() if name != "step"],
        label="In the prompt",
        help_text="For a rule that is given early, and for agents that do not check their steps. "
        "With “Every task”, every agent has it there.",
    )
    priority = forms.IntegerField(
        required=False,
        min_value=-limits.MAX_PRIORITY,
        max_value=limits.MAX_PRIORITY,
        help_text="Higher wins among rules that fit alike.",
    )
    expires = forms.DateField(
        required=False, widget=forms.DateInput({"type": "date"}), help_text="The last day it is served, in UTC."
    )
    supersedes = IdsField(required=False, help_text="Ids of rules that give way to this one.")
    conflicts = IdsField(required=False, label="Conflicts with", help_text="Ids of rules never served with it.")

    wording: Wording

    def __init__(self, project: Project, base: Wording, data: QueryDict | None = None, **options: Any) -> None:
        """`base` is the wording that the form began with."""
        start = _start_of(base)
        reach = {"reach": "step" if base.step else start, "start": start}
        super().__init__(data, initial=base.model_dump() | reach, **options)
        self.project, self.base = project, base
        self.draft = ConditionDraft.of(base.condition) if data is None else ConditionDraft.posted(data)
        self.condition_error = ""
        self.step_draft = StepDraft.posted(data) if data and "step_at" in data else StepDraft.of(base.step)

    @classmethod
    def editing(
        cls, project: Project, insight: Insight, base: Wording | None = None, data: QueryDict | None = None
    ) -> "RuleForm":
        # The queue holds several of these forms at once.
        form = cls(project, base or insight.latest.wording, data, auto_id=f"insight-{insight.pk}-%s")
        form.initial["ref"] = write_ref(insight)
        return form

    def clean(self) -> None:
        condition, step = self._clean_condition(), self._clean_step()
        if self.errors:
            return
        typed = {name: value for name, value in self.cleaned_data.items() if name in Wording.model_fields}
        typed |= {"condition": condition, "priority": typed["priority"] or 0, "tests": self.base.tests}
        typed |= {"step": step, **self._clean_start(step)}
        if wording := self.validate_wording(typed):
            self.wording = wording.as_new()
            self._check_ids("supersedes")
            self._check_ids("conflicts")

    def _clean_condition(self) -> dict[str, Any]:
        # Rows hold text, so reading untouched ones back would turn 5 into "5" and look like an edit.
        if self.draft == ConditionDraft.of(self.base.condition):
            return self.base.condition
        try:
            return self.draft.condition()
        except ConditionError as error:
            self.condition_error = str(error)
            self.add_error(None, "The condition has a mistake, shown below.")
            return {}

    def _clean_step(self) -> dict[str, Any]:
        if (self.cleaned_data.get("reach") or self.initial["reach"]) != "step":
            return {}
        # Reading untouched rows back could change their spaces, and look like an edit.
        if self.base.step and self.step_draft == StepDraft.of(self.base.step):
            return self.base.step
        try:
            return self.step_draft.step()
        except StepError:
            self.add_error(None, "The step has a mistake, shown below.")
            return {}

    def _clean_start(self, step: dict[str, Any]) -> dict[str, bool]:
        typed = self.cleaned_data
        start = typed["start" if step else "reach"]
        if not start and self.base == UNWRITTEN:
            return {}
        if start in ("", self.initial["start"]):
            return {"always": self.base.always, "general": self.base.general}
        return {"always": start == "always", "general": start == "general"}

    def _check_ids(self, name: str) -> None:
        added = set(getattr(self.wording, name)) - set(getattr(self.base, name))
        for id in sorted(added - set(self.project.insights.filter(slug__in=added).values_list("slug", flat=True))):
            self.add_error(name, f"No insight has the id “{id}”.")


class DraftForm(RuleForm):
    """The form while it is being filled in, when the rule itself may not be written yet."""

    rule = forms.CharField(required=False)

    def validate_wording(self, fields: dict[str, Any]) -> Wording | None:
        # A step is tested without its words. Other rules are matched by what there is.
        return super().validate_wording(fields | {"rule": fields["rule"] or fields["trigger"] or "…"})

    def _check_ids(self, name: str) -> None:
        """They do not change the preview."""
