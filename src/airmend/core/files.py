"""Outputs that appear whole or not at all."""

import errno
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from airmend.core.errors import InputError

PathLike = str | os.PathLike[str]

_PARTIAL, _EARLIER = ".airmend-partial-", ".airmend-earlier-"  # Hidden folders beside the outputs.
_ABANDONED_SECONDS = 24 * 3600


def require_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is an input."""
    path = Path(path)
    with _writing_to(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the output a file name.")
        if path.exists() and any(Path(each).exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path} is also an input. Choose another place for the output.")
        folder = next((each for each in path.absolute().parents if each.exists()), path.parent)
        _new_folder(folder, _PARTIAL).rmdir()


def draw_paths(output: PathLike, draws: int) -> list[Path]:
    """The names of the completed data sets that go with a filled table.

    >>> [path.name for path in draw_paths("filled.csv.gz", 2)]
    ['filled_draw1.csv.gz', 'filled_draw2.csv.gz']
    """
    path = Path(output)
    ending = "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :])
    stem, width = path.name.removesuffix(ending), len(str(draws))
    return [path.with_name(f"{stem}_draw{n:0{width}}{ending}") for n in range(1, draws + 1)]


@contextmanager
def staged_folder(folder: PathLike, obsolete: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch folder. If the block ends well, all its files move into `folder`, or none.

    Args:
        obsolete: Files in `folder` that are to go, even if nothing takes their place.
    """
    folder = Path(folder)
    with _writing_to(folder), _staged(folder, obsolete) as scratch:
        yield scratch


@contextmanager
def staged_file(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block ends well."""
    path = Path(path)
    with _writing_to(path), _staged(path.parent, ()) as scratch:
        yield scratch / path.name


def write_json(document: object, path: Path) -> None:
    """Write settings for people to read. Values that JSON lacks, such as paths, become text."""
    text = json.dumps(document, indent=2, ensure_ascii=False, default=str)
    path.write_text(text + "\n", encoding="utf-8")


def setting_text(value: object) -> str:
    """A setting as text, without any memory address, which no rerun would repeat.

    >>> setting_text(object()), setting_text(json.JSONDecoder()), setting_text(json.loads)
    ('object', 'json.decoder.JSONDecoder', '<function loads>')
    """
    return re.sub(r"<(\S+) object at 0x\w+>| at 0x\w+", r"\1", str(value))


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    """Turn a failure to write into an `InputError` that names `path`."""
    if path.parts[:1] == ("~",):  # No shell expanded it, and a folder named ~ is a trap.
        raise InputError(f"Cannot write to {path}. Give the home folder in full, in place of ~.")
    try:
        yield
    except OSError as error:
        shown = Path(*(part for part in path.parts if not part.startswith(_PARTIAL)))
        cause = os.strerror(error.errno) if error.errno else error
        remedy = {
            errno.ENOSPC: "Free some space, or choose another place",
            errno.EACCES: "Close any program that has it open, or choose another place",
        }.get(error.errno or 0, "Choose another place")
        raise InputError(f"Cannot write to {shown}: {cause}. {remedy}.") from error


@contextmanager
def _staged(folder: Path, obsolete: Iterable[Path]) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(folder)
    scratch = _new_folder(folder, _PARTIAL)
    try:
        yield scratch
        moves = {new: folder / new.relative_to(scratch) for new in _files(scratch)}
        for new, place in moves.items():
            place.parent.mkdir(parents=True, exist_ok=True)
            with new.open("r+b") as file:  # Some disks report only now that they are full.
                os.fsync(file.fileno())
        earlier = [path for path in dict.fromkeys([*moves.values(), *obsolete]) if path.is_file()]
        if len({*moves.values(), *earlier}) == 1 and moves:
            Path.replace(*moves.popitem())
        else:
            _exchange(folder, earlier, moves)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _exchange(folder: Path, earlier: list[Path], moves: dict[Path, Path]) -> None:
    """Move the earlier files aside, then the new ones in; after any failure, move all back.

    No system renames several files at once. In this order, even a kill cannot leave files of two
    runs side by side, nor lose the earlier ones.
    """
    aside = _new_folder(folder, _EARLIER)
    steps = [*((path, aside / path.relative_to(folder)) for path in earlier), *moves.items()]
    begun = []
    try:
        for source, target in steps:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        shutil.rmtree(aside, ignore_errors=True)
        raise
    shutil.rmtree(aside, ignore_errors=True)


def _new_folder(parent: Path, prefix: str) -> Path:
    """A folder with a name of its own, and the usual permissions.

    Those of `tempfile` are private, and on Windows files stay so after they are moved out.
    """
    folder = parent / f"{prefix}{secrets.token_hex(6)}"
    folder.mkdir()
    return folder


def _remove_abandoned(folder: Path) -> None:
    """Clear away the scratch folders of processes that were killed, once they are a day old."""
    for scratch in folder.glob(f"{_PARTIAL}*"):
        with suppress(OSError):  # Its owner may be at work, and moving files.
            touched = max(path.stat().st_mtime for path in (scratch, *scratch.rglob("*")))
            if time.time() - touched > _ABANDONED_SECONDS:
                shutil.rmtree(scratch)


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
