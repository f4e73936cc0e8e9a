from typing import Any

import msgspec
from django.db import models


class QuickJSONField(models.JSONField):
    """For tables that are read whole, where Django's own decoding would be a third of the time."""

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else msgspec.json.decode(value)
