"""The options of `read` that say what a file cannot tell, checked before anything is read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import tzinfo

from airmend.core.errors import InputError, choose, listed
from airmend.core.variables import PLACE, VARIABLES
from airmend.io.joining.clocks import parse_zone
from airmend.io.layout.headers import STRUCTURE, fold, parse_header
from airmend.io.selection import Period
from airmend.io.text.stamps import DATE_ORDERS
from airmend.io.text.units import parse_unit, units_of

VALUES = "values"  # Stands in --column for the values of a table that does not name them.
FETCHING = ("fetch", "location")  # Options of `prepare` that `read` lacks.

_pooled: ContextVar[Options | None] = ContextVar("pooled", default=None)


@dataclass(frozen=True)
class Options:
    """The user's parsed options for reading each file, such as its columns' roles and units.

    `sites` gives the site of each sampling point, and `any_columns` is as in `read`. With
    `forecasts`, a header such as `Issue time` is the origin.
    `used` collects the keys of `columns` and `units` that applied, and `seen` every header that was
    looked up, for the message about a key that did not.
    """

    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    zone: tzinfo | None = None
    label: str | None = None
    date_order: str | None = None
    prefer: str | None = None
    period: Period = field(default_factory=Period)
    encoding: str | None = None
    sites: Mapping[str, str] = field(default_factory=dict)
    any_columns: bool = False
    forecasts: bool = False
    used: set[str] = field(default_factory=set)
    seen: dict[str, None] = field(default_factory=dict)

    @classmethod
    def parse(
        cls,
        column: Mapping[str, str] | None = None,
        unit: Mapping[str, str] | None = None,
        timezone: str | float | None = None,
        time_label: str | None = None,
        date_order: str | None = None,
        prefer: str | None = None,
        period: Period | None = None,
        encoding: str | None = None,
    ) -> Options:
        """Check `read`'s keywords of the same names."""
        return cls(
            {fold(name): _role(role) for name, role in _pairs("column", column)},
            dict(_unit(name, text) for name, text in _pairs("unit", unit)),
            None if timezone is None else parse_zone(timezone),
            time_label and choose("time label", time_label, ("start", "end")),
            date_order and choose("date order", str(date_order).lower(), DATE_ORDERS),
            prefer and choose("preference", prefer, ("first", "last")),
            period or Period(),
            encoding and _encoding(encoding),
        )

    def role_of(self, header: str) -> str | None:
        """The role that the user gives to a header or a parameter, with or without its unit."""
        if not self.columns:
            return None
        self.seen[header] = None
        key = next((k for k in (fold(header), parse_header(header).key) if k in self.columns), None)
        if key is None:
            return None
        self.used.add(f"--column {key}")
        return self.columns[key]

    def unit_of(self, name: str) -> str | None:
        """The unit that the user gives to a variable."""
        self.used.add(f"--unit {name}")
        return self.units.get(name)

    def require_used(self) -> None:
        """Refuse a name that matched nothing, since it is probably misspelt."""
        if pooled := _pooled.get():
            pooled.columns.update(self.columns)
            pooled.units.update(self.units)
            pooled.used.update(self.used)
            pooled.seen.update(self.seen)
            return
        for key in self.columns:
            if f"--column {key}" not in self.used:
                raise InputError(
                    f"--column names {key!r}, which no file has. "
                    f"The columns are: {listed(filter(None, self.seen), 30)}."
                )
        for name in self.units:
            if f"--unit {name}" not in self.used:
                raise InputError(f"--unit names {name}, which no file has. Check the name.")


@contextmanager
def read_as_one() -> Iterator[None]:
    """Within this, a name in `column` or `unit` need match in only one of the partitions read."""
    pooled = Options()
    token = _pooled.set(pooled)
    try:
        yield
    finally:
        _pooled.reset(token)
    pooled.require_used()


def _pairs(option: str, pairs: Mapping[str, str] | None) -> list[tuple[str, str]]:
    if pairs is not None and not isinstance(pairs, Mapping):
        raise InputError(f"{option} takes a dict of names and their values, not {pairs!r}.")
    return [(str(name), str(value).strip()) for name, value in (pairs or {}).items()]


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown encoding {name!r}. Give one such as utf-8, big5, cp932 or cp1250."
        ) from None
    return name


def _role(text: str) -> str:
    if not text:
        raise InputError("--column needs a name after the equals sign, or the word ignore.")
    return fold(text) if fold(text) in (*VARIABLES, *PLACE, *STRUCTURE) else text


def _unit(name: str, text: str) -> tuple[str, str]:
    name = parse_header(name).role or name
    if not units_of(name):
        choose("variable for --unit", name, VARIABLES)
    return name, choose(f"unit for {name}", parse_unit(text) or text, units_of(name))
