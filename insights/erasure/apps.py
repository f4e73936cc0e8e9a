from django.apps import AppConfig


class ErasureConfig(AppConfig):
    name = "insights.erasure"
