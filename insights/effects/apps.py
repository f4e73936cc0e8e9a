from django.apps import AppConfig


class EffectsConfig(AppConfig):
    name = "insights.effects"
    label = "effects"
