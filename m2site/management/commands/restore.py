import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.core.management.base import BaseCommand, CommandError, CommandParser

from m2site.backups import restore_backup


class Command(BaseCommand):
    help = "Load a backup into an empty database."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            with ZipFile(file) as archive:
                count = restore_backup(archive)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from error
        except (BadZipFile, KeyError, zlib.error) as error:
            raise CommandError(f"{file} is not a whole backup of M2 Insights: {error}") from error
        self.stdout.write(f"Restored {count:,} rows.")
