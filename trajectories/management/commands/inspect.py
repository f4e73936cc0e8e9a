import io
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from m2client.redaction import Redactor
from trajectories.reading import Found, Problem, read_logs, source_files

ALWAYS_PRINTED = {"id": "", "task": "", "outcome": "unknown", "context": {}}


class Command(BaseCommand):
    help = "Print what an upload of these files and folders would store, as native JSON Lines. Stores nothing."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")

    def handle(self, *args: Any, paths: list[Path], **options: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # JSON Lines is UTF-8 whatever the terminal's locale.
            sys.stdout.reconfigure(encoding="utf-8")
        redactor = Redactor(settings.SECRET_KEY.encode())
        counts: Counter[type] = Counter()
        for result in read_logs(source_files(paths)):
            counts[type(result)] += 1
            if isinstance(result, Found):
                fields = ALWAYS_PRINTED | msgspec.to_builtins(redactor.trajectory(result.trajectory))
                self.stdout.write(msgspec.json.encode(fields).decode())
            elif isinstance(result, Problem):
                self.stderr.write(redactor.text(": ".join(filter(None, (result.file, result.place, result.cause)))))
            elif options["verbosity"] > 1:
                self.stderr.write(redactor.text(f"{result.file}: skipped. {result.reason}"), style_func=str)
        if not counts[Found]:
            raise CommandError("No trajectory was found.")
