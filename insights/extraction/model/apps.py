from typing import Any

from django.apps import AppConfig
from django.core import checks

from insights.extraction.model.config import BadConfig, read_config


def check_model_config(**kwargs: Any) -> list[checks.CheckMessage]:
    try:
        read_config()
    except BadConfig as error:
        return [checks.Error(str(error), hint=error.hint, id="model_extraction.E001")]
    return []


class ModelExtractionConfig(AppConfig):
    name = "insights.extraction.model"
    label = "model_extraction"

    def ready(self) -> None:
        checks.register(check_model_config, "configuration")
