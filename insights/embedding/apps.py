from django.apps import AppConfig


class EmbeddingConfig(AppConfig):
    name = "insights.embedding"
    label = "embedding"
