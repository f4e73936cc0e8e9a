import tempfile
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser

from m2site.backups import write_backup


class Command(BaseCommand):
    help = "Write all data to one file, which restores on either profile. The server may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        call_command("prepare")
        try:
            # A backup that breaks off must not replace the last good one.
            with tempfile.TemporaryDirectory(dir=file.parent) as folder:
                partial = Path(folder, file.name)
                partial.touch(mode=0o600)
                with partial.open("wb") as target:
                    count = write_backup(target)
                partial.replace(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {count:,} rows to {file}.")
