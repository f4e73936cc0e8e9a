from typing import Any

import yaml
from django import forms

from insights.models import DEFAULT_CHANNEL
from insights.rules.conditions import ContextError, Facts
from insights.rules.files.entries import Unreadable
from insights.rules.files.yaml_values import load_documents
from insights.rules.limits import MAX_NAME_CHARS
from insights.serving.schemas import DEFAULT_K, MAX_K, MAX_NUMBER, MAX_TASK_CHARS

CONTEXT_SHAPE = 'Write JSON, such as {"region": "de"}, or a line for each key, such as region: de.'


class QueryForm(forms.Form):
    task = forms.CharField(
        max_length=MAX_TASK_CHARS,
        widget=forms.Textarea({"rows": 3, "data-key": "/", "placeholder": "What the agent is about to do"}),
    )
    context = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "mono", "spellcheck": "false", "placeholder": "region: de"}),
        help_text="JSON, or key: value on each line.",
    )
    insight = forms.CharField(
        required=False,
        max_length=MAX_NAME_CHARS,
        label="Explain a rule",
        widget=forms.TextInput({"placeholder": "Its id, or words from it"}),
    )
    source = forms.CharField(
        required=False,
        max_length=50,
        label="Channel or release number",
        widget=forms.TextInput({"list": "channels", "placeholder": DEFAULT_CHANNEL}),
    )
    k = forms.IntegerField(
        required=False, min_value=0, max_value=MAX_K, label="k", widget=forms.NumberInput({"placeholder": DEFAULT_K})
    )
    max_tokens = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_NUMBER,
        label="max_tokens",
        widget=forms.NumberInput({"placeholder": "No limit"}),
    )

    def clean_context(self) -> dict[str, Any]:
        try:
            context, *others = load_documents(self.cleaned_data["context"]) or [{}]
            if others or not isinstance(context, dict):
                raise forms.ValidationError(CONTEXT_SHAPE)
            Facts("", context)
        except yaml.YAMLError as error:
            raise forms.ValidationError(f"This cannot be read. {CONTEXT_SHAPE}") from error
        except (Unreadable, ContextError) as error:
            raise forms.ValidationError(str(error)) from error
        return context

    def query_options(self) -> dict[str, Any]:
        """The fields of the query, beside its task and context."""
        source = self.cleaned_data["source"]
        chosen = {"release": int(source)} if source.isdecimal() else {"channel": source.lower() or None}
        options = chosen | {name: self.cleaned_data[name] for name in ("k", "max_tokens")}
        return {name: value for name, value in options.items() if value is not None}
