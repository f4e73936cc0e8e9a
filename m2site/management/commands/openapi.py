import json
from typing import Any

from django.core.management.base import BaseCommand

from m2site.api import api


class Command(BaseCommand):
    help = "Print the API's OpenAPI document."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(json.dumps(api.get_openapi_schema(), indent=1))
