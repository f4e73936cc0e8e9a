"""The one-time link that creates the first administrator. It works only while there is no user."""

from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from teams.models import User


def _token() -> str:
    return salted_hmac("teams.first_start", "", algorithm="sha256").hexdigest()[:40]


def setup_path() -> str | None:
    return None if User.objects.exists() else reverse("setup", args=[_token()])


def opens_setup(token: str) -> bool:
    return constant_time_compare(token, _token()) and not User.objects.exists()
