"""The one exception that users' input raises, and checks that many options share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from airmend.core.wording import printable, respelt

_MOST_LISTED = 12
# How Python, the C and C++ runtimes, Arrow and the decompressors say so in other kinds of error.
_EXHAUSTED = re.compile(
    r"can't start new thread|failed to launch worker thread|resource temporarily unavailable"
    r"|bad_alloc|cannot allocate memory|(out of|insufficient|not enough) memory"
    r"|memory allocation .*fail|error -4 while",
    re.IGNORECASE,
)


class InputError(ValueError):
    """A fault in the user's files or options.

    The message is one or two lines that name the place, the cause and the remedy. The command
    prints it and exits with status 2. It is written with flags, which Python callers see as
    keywords; `args[0]` has it as written, for passing on.
    """

    def __str__(self) -> str:
        return printable(respelt(super().__str__()))


class ShortRecordError(InputError):
    """The data are sound, but too few for what was asked."""


def raise_if_exhausted(error: BaseException) -> None:
    """Raise `MemoryError` for a want of memory or threads, which a file must not be blamed for."""
    if isinstance(error, MemoryError) or _EXHAUSTED.search(str(error)):
        raise MemoryError(str(error)) from error


def listed(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    """Join names for a message, and count those that do not fit.

    >>> listed("abcd", most=2)
    'a, b and 2 more'
    >>> listed(["Colaba, Mumbai", "Worli, Mumbai"])
    'Colaba, Mumbai; Worli, Mumbai'
    """
    words = [str(name) for name in names]
    shown = ("; " if any(", " in word for word in words[:most]) else ", ").join(words[:most])
    return shown if len(words) <= most else f"{shown} and {len(words) - most:,} more"


def counted(number: int, noun: str) -> str:
    """Put a number before a noun with a regular plural.

    >>> counted(1, "station"), counted(1200, "row")
    ('1 station', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def choose(what: str, value: str, allowed: Iterable[str]) -> str:
    """Return `value` if it is allowed; otherwise say what is, with the nearest spelling."""
    names = list(allowed)
    if value in names:
        return value
    near = get_close_matches(str(value).lower(), names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    choices = f"Choose from: {listed(names, most=30)}." if names else "There is none to choose."
    raise InputError(f"Unknown {what} {value!r}.{hint} {choices}")
