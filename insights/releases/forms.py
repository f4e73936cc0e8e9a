from django import forms
from django.http import QueryDict

from insights.releases.channels import MAX_NAME_CHARS
from teams.errors import Refusal


class ChannelForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_CHARS, help_text="Agents send it as “channel”, such as staging.")
    gated = forms.BooleanField(required=False, label="Gated: only an admin moves it")


def whole_number(data: QueryDict, name: str) -> int | None:
    try:
        return forms.IntegerField(required=False).clean(data.get(name))
    except forms.ValidationError:
        raise Refusal(f"“{name}” must be a whole number.") from None
