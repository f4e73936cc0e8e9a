import secrets
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from teams.models import User


class Command(BaseCommand):
    help = "Give a user a new random password and print it. Their sessions end."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--administrator", action="store_true", help="also make them an administrator")

    def handle(self, *args: Any, email: str, administrator: bool, **options: Any) -> None:
        user = User.objects.filter(email=email.lower()).first()
        if user is None:
            raise CommandError(f"No user has the address {email}.")
        password = secrets.token_urlsafe(12)
        user.set_password(password)
        user.is_administrator |= administrator
        user.save()
        self.stdout.write(password)
