"""The log formats. Each module here that defines `FORMAT` is one; nothing else lists them."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from trajectories.formats.parts.format import Format, Record


@cache
def all_formats() -> list[Format]:
    """Every format, in the order in which they are tried."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__) if not module.ispkg]
    return sorted((module.FORMAT for module in modules), key=lambda log_format: log_format.generic)


def recognise(record: Record) -> Format | None:
    for log_format in all_formats():
        if log_format.recognises(record):
            return log_format
    return None
