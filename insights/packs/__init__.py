"""Starter packs: rule files to begin a bank with."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Pack:
    name: str
    title: str
    summary: str
    icon: str
    # A task that the pack has rules for, to try it with.
    example_task: str

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.yaml")


PACKS = {
    pack.name: pack
    for pack in (
        Pack(
            "web-navigation",
            "Web navigation",
            "Filters, forms, date pickers and pages that only look finished.",
            "search",
            "Find the cheapest hotel in Porto with free cancellation for next weekend",
        ),
        Pack(
            "coding",
            "Coding",
            "Failing tests, migrations, merges and commands that never return.",
            "code",
            "Fix the failing test in the payments module",
        ),
        Pack(
            "customer-support",
            "Customer support",
            "Refunds, order changes, identity checks and hand-overs.",
            "user",
            "I was charged twice for my order and want my money back",
        ),
        Pack(
            "personal-assistant",
            "Personal assistant",
            "Calendars, time zones, e-mail, travel and reminders.",
            "clock",
            "Move my weekly meeting with Dana to Thursday afternoon",
        ),
    )
}
