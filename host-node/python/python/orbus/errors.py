"""What the bus raises. A wrong argument or field value raises `TypeError` or `ValueError` instead."""


class Error(Exception):
    """The bus could not do what was asked."""

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class Timeout(Error, TimeoutError):
    """Nothing has come within the call's timeout."""


class Deadline(Timeout):
    """Nothing has come within the subscriber's deadline."""


class Closed(Error):
    """The bus, publisher or subscriber has been closed."""


class Mismatch(Error):
    """Two definitions of one topic differ."""


class UnknownTopic(Error, LookupError):
    """The topic's fields are neither given nor known."""


class Taken(Error):
    """The instance has a publisher that cannot share it."""


class Refused(Error):
    """The owner has not done what a request asked."""

    @property
    def reason(self) -> str:
        """One of "unsupported", "invalid", "failed" and "denied"."""
        return str(self.args[1])


class Missed(Error):
    """Samples were lost here. The next receive goes on with the one after them."""

    @property
    def count(self) -> int:
        """How many."""
        return int(self.args[1])


class LossWarning(RuntimeWarning):
    """A subscriber has missed samples."""
