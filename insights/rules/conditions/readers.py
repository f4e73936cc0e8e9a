"""Ways to read a context value. Each gives None for a value that is not of its kind."""

import re
from decimal import Decimal, InvalidOperation
from urllib.parse import urlsplit

from packaging.version import Version

from insights.rules.conditions.facts import Item

_WORD = re.compile(r"\w+[+#]*")
_HOST = re.compile(r"[\w.:-]+")


def read_exact(text: str) -> str:
    return text


def read_folded(text: str) -> str:
    return Item(text.casefold()) if isinstance(text, Item) else text.casefold()


def read_number(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def read_version(text: str) -> Version | None:
    try:
        return Version(text.partition("+")[0])
    except ValueError:
        return None


def read_words(text: str) -> str:
    """The words with a space on both sides of each, so that a phrase is found by `in`."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def read_host(text: str) -> str | None:
    """The host of a URL, an e-mail address or a bare name, with a dot on both sides of each label."""
    # Browsers take a backslash for a slash, so it must end the host here too.
    address = text.replace("\\", "/")
    scheme, found, _ = address.partition("://")
    try:
        host = urlsplit(address if found and "/" not in scheme else f"//{address}").hostname
    except ValueError:
        return None
    return f".{host.strip('.')}." if host and _HOST.fullmatch(host) else None
