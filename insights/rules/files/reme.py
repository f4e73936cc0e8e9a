"""ReMe's task memories, one on each line."""

from typing import Any


def is_reme(record: dict[str, Any]) -> bool:
    return "content" in record and ("memory_id" in record or "workspace_id" in record)


def reme_fields(record: dict[str, Any]) -> dict[str, Any]:
    """The task that the memory came from is an example. `generalized_query` is a model's guess, and is left out."""
    metadata = record.get("metadata")
    task = metadata.get("task_query") if isinstance(metadata, dict) else None
    return {
        "id": record.get("memory_id"),
        "trigger": record.get("when_to_use"),
        "rule": record["content"],
        "examples": [task] if task else None,
    }
