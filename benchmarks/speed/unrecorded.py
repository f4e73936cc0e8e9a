"""Settings under which no query is recorded, to measure what recording costs."""

from typing import Any

from django.core.signals import request_started
from django.dispatch import receiver

from m2site.settings import *  # noqa: F403


@receiver(request_started)
def stop_recording(**signal: Any) -> None:
    from insights.serving import query

    query.record = lambda *arguments: "not recorded"
    request_started.disconnect(stop_recording)
