"""The ways in which hebblab refuses a request. Each message is written for the user."""

from collections.abc import Iterable
from difflib import get_close_matches


class Refusal(Exception):
    """A request that cannot be met. `status` is the HTTP status that reports it."""

    status = 400


class BadInput(Refusal):
    """A field holds a value that cannot be used.

    `field` is a dotted path such as `params.hidden`. `message` gives the value and the remedy.
    """

    status = 422

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


class TooLarge(BadInput):
    """A field passes a limit of size."""

    status = 413


class NotFound(Refusal):
    """There is no such thing, or the user may not see it."""

    status = 404


class Unknown(Refusal):
    """The user has not shown who they are."""

    status = 401


class Forbidden(Refusal):
    """The user may see the thing, but may not do this to it."""

    status = 403


class Conflict(Refusal):
    """The thing is not in a state that allows this."""

    status = 409


class TooMany(Refusal):
    """The user is at a limit of number or rate."""

    status = 429


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def choices(wrong: str, names: Iterable[str]) -> str:
    """The remedy for a wrong name: the likeliest right one, and what there is to choose from."""
    names = list(names)
    close = get_close_matches(wrong[:100], names, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}Choose from {listing(names, most=30)}."
