"""The one error that the client raises."""


class M2Error(Exception):
    """`status` is the HTTP status, or None when no usable answer came."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    @property
    def is_outage(self) -> bool:
        """Whether the same request may work later, as opposed to one that the server understood and refused."""
        return self.status is None or self.status >= 500 or self.status in (408, 429)
