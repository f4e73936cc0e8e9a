from django.apps import AppConfig


class ExtractionConfig(AppConfig):
    name = "insights.extraction"
    label = "extraction"
