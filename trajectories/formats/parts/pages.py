"""What browser agents' logs have in common."""

import re

from m2client.trajectory import Step

ADDRESS = re.compile(r"https?://([^\s/?#@]{1,300}@)?(?:www\.)?(?P<site>[\w.:-]{1,300})[^\s\"'<>)]{0,2000}")


def address_in(text: str) -> str:
    address = ADDRESS.search(text)
    return address[0] if address else ""


def site_of(steps: list[Step]) -> str:
    """The first site that the run visited."""
    return next((address["site"] for step in steps if (address := ADDRESS.match(step.state))), "")


def between(text: str, opening: str, closing: str) -> str:
    return text.partition(opening)[2].partition(closing)[0].strip()
