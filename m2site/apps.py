from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "m2site"

    def ready(self) -> None:
        # Whatever queues a job must wake workers through our broker, not Celery's default one.
        import_module("m2site.celery")
