import gc
from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "m2site"

    def ready(self) -> None:
        # At the default of 700, a fifth of a bulk import or load goes into looking for cycles.
        gc.set_threshold(50_000)
        # Whatever queues a job must wake workers through our broker, not Celery's default one.
        import_module("m2site.celery")
