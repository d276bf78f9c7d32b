"""TOML files, built in or the user's own, read into dataclasses."""

import dataclasses
import math
import tomllib
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from airmend.core.errors import InputError, choose
from airmend.core.files import PathLike

T = TypeVar("T")

_DATA = Path(__file__).parent / "data"
_SYNONYMS = {"eu": "europe", "europe": "eu", "us-2024": "us", "china-2026": "china"}
_WANTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    list: "a list",
    dict: "a table",
}


def built_in(folder: str) -> list[str]:
    """The names of the files that come with the package."""
    return sorted(path.stem for path in (_DATA / folder).glob("*.toml"))


def load(cls: type[T], what: str, folder: str, source: PathLike) -> T:
    """Read a built-in file by its name, or any other by its path.

    A file may name a built-in one under `extends`. It then inherits every key that it leaves out,
    and within a table, every entry.
    """
    if Path(str(source)).suffix.lower() == ".toml":
        return _load(cls, what, folder, source)
    return cast(T, _load_built_in(cls, what, folder, str(source)))  # type: ignore[arg-type]


def _load(cls: type[T], what: str, folder: str, source: PathLike) -> T:
    content = _content(what, folder, source)
    try:
        return _convert(content, cls, "")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


_load_built_in = cache(_load)  # A user's file may change between calls; ours cannot.


def _content(what: str, folder: str, source: PathLike) -> dict[str, Any]:
    path = Path(str(source))
    if path.suffix.lower() != ".toml":
        names, name = built_in(folder), str(source).lower()
        name = name if name in names else _SYNONYMS.get(name, name)
        path = _DATA / folder / f"{choose(what, name, names)}.toml"
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    if "extends" not in content:
        return content
    parent = _content(what, folder, choose(what, content.pop("extends"), built_in(folder)))
    del parent["edition"]  # A changed copy must not pass for the original.
    for key, value in content.items():
        inherited = parent.get(key)
        both_tables = isinstance(value, dict) and isinstance(inherited, dict)
        parent[key] = {**parent[key], **value} if both_tables else value
    return parent


def _convert(value: Any, kind: Any, place: str) -> Any:
    """Check a value against a type annotation, and build the dataclasses in it."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):  # Always `X | None`, and TOML has no None.
        return _convert(value, arguments[0], place)
    if origin is Literal:
        return choose(place, value, arguments)
    if origin is tuple:
        return tuple(_convert(each, arguments[0], place) for each in _expect(value, list, place))
    if origin is dict:
        entries = _expect(value, dict, place).items()
        keys, values = arguments
        return {
            _convert(key, keys, f"key in {place}"): _convert(each, values, f"{place}.{key}")
            for key, each in entries
        }
    if dataclasses.is_dataclass(kind):
        return _record(_expect(value, dict, place), kind, place)
    return _expect(float(value) if kind is float and type(value) is int else value, kind, place)


def _record(entries: dict[str, Any], cls: Any, place: str) -> Any:
    kinds = get_type_hints(cls)
    prefix = f"{place}." if place else ""
    for key in entries:
        choose(f"key in {place}" if place else "key", key, kinds)
    for field in dataclasses.fields(cls):
        required = field.default is field.default_factory is dataclasses.MISSING
        if required and field.name not in entries:
            raise InputError(f"{prefix}{field.name} is missing. Add it.")
    return cls(**{key: _convert(each, kinds[key], prefix + key) for key, each in entries.items()})


def _expect(value: Any, kind: type, place: str) -> Any:
    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        raise InputError(f"{place} must be {_WANTED[kind]}, not {value!r}.")
    return value
