"""Replace secrets and personal details with stable placeholders, and drop embedded images."""

from m2client.redaction.redactor import PLACEHOLDER, Redactor

__all__ = ["PLACEHOLDER", "Redactor"]
