from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


class Command(BaseCommand):
    help = "Bring the database up to date, quietly. It is safe beside other commands that do the same."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with FileLock(settings.M2_DATA_DIR / "migrate.lock"):
                executor = MigrationExecutor(connection)
                if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                    call_command("migrate", verbosity=0, skip_checks=True)
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {str(error).splitlines()[0]}") from error
