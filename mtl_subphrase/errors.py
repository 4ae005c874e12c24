"""The one exception that commands show without a traceback, and text that is safe to show."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """A mistake that the user can mend. The message names the cause and the cure."""


def refuse_newer(version: int, known: int, what: object) -> None:
    """Stop at a format that this release cannot read."""
    if version > known:
        raise UserError(f"{what} was saved by a newer mtl_subphrase. Upgrade the package.")


@contextmanager
def expecting(kind: str, file: object) -> Iterator[None]:
    """Take apart the JSON of one of our formats within this, and a wrong shape is named."""
    try:
        yield
    except UserError:
        raise
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise UserError(f"{file} is not {kind}, or is damaged: {error!r}") from error


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot act on the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
