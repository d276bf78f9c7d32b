"""The model file: a zip of one JSON document and plain NumPy arrays. Loading runs no code."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable
from datetime import timedelta
from io import BytesIO
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from airmend import __version__
from airmend.core.errors import InputError, raise_if_exhausted
from airmend.core.files import PathLike, staged_file
from airmend.models import format1
from airmend.models.stored import Stored, restore, tag_of

FORMAT_VERSION = 2
MAX_BYTES = 2 * 1024**3  # Unpacked.
MAX_DOCUMENT_BYTES = 32 * 1024**2  # JSON can take thirty times its size in memory.

_DOCUMENT, _CHECKSUM = "model.json", "checksum"
_LIMITS = (
    f"larger than a model may be: {MAX_BYTES >> 30} GB unpacked, of which "
    f"{MAX_DOCUMENT_BYTES >> 20} MB in {_DOCUMENT}"
)


def save(model: Stored, path: PathLike) -> None:
    """Write a model to one file, whole or not at all."""
    arrays: list[np.ndarray] = []
    document = {"format": FORMAT_VERSION, "airmend": __version__, "model": _encode(model, arrays)}
    with (
        staged_file(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_DOCUMENT, json.dumps(document))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        archive.writestr(_CHECKSUM, _checksum(archive))
        if _too_large(archive):
            raise InputError(f"{path} would be {_LIMITS}. Save a model of fewer stations.")


def load(path: PathLike) -> Any:
    """Open a `Filler`, `Forecaster` or `Interpolator` that was written by its `save` method.

    Raises:
        InputError: The file is missing, damaged, edited, or in a newer format than this release
            reads.
    """
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _unpack(archive, path)
    except InputError:
        raise
    except Exception as error:  # zipfile, json and NumPy each have many ways to say so.
        raise_if_exhausted(error)
        raise InputError(
            f"{path} is damaged, or is not an airmend model. Fit and save the model again."
        ) from error


def _unpack(archive: zipfile.ZipFile, path: PathLike) -> Stored:
    unread = {member.filename: member for member in archive.infolist()}

    def read(name: str) -> bytes:
        """Each member at most once, and no further than its stated size, so the limits hold."""
        member = unread.pop(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("unknown compression")
        with archive.open(member) as content:
            return content.read(member.file_size)

    if _too_large(archive):
        raise InputError(f"{path} is {_LIMITS}.")
    document = json.loads(read(_DOCUMENT))
    if document["format"] > FORMAT_VERSION:
        raise InputError(
            f"{path} is in model format {document['format']}, and this airmend reads up to "
            f"{FORMAT_VERSION}. Upgrade airmend."
        )
    if read(_CHECKSUM).decode() != _checksum(archive):
        raise InputError(f"{path} was changed after it was saved. Fit and save the model again.")
    model = _decode(document["model"], read)
    if not isinstance(model, Stored):
        raise TypeError("not a model")
    return model


def _checksum(archive: zipfile.ZipFile) -> str:
    """A checksum of the other members' checksums. It shows an edit, though not a forgery."""
    sums = sorted(
        (each.filename, each.CRC) for each in archive.infolist() if each.filename != _CHECKSUM
    )
    return str(zlib.crc32(json.dumps(sums).encode()))


def _too_large(archive: zipfile.ZipFile) -> bool:
    unpacked = sum(member.file_size for member in archive.infolist())
    return unpacked > MAX_BYTES or archive.getinfo(_DOCUMENT).file_size > MAX_DOCUMENT_BYTES


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Turn a value into JSON. Anything but a scalar or a list becomes `{kind: content}`."""
    match value:
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case np.generic():
            return _encode(value.item(), arrays)
        case None | bool() | int() | float() | str():
            return value
        case PurePath():
            return str(value)
        case list():
            return [_encode(item, arrays) for item in value]
        case tuple():
            return {"tuple": _encode(list(value), arrays)}
        case dict():
            return {"dict": _encode([list(pair) for pair in value.items()], arrays)}
        case pd.Timestamp():
            return {"time": value.isoformat()}
        case timedelta():
            return {"duration": pd.Timedelta(value).isoformat()}
        case pd.DataFrame():
            return {"frame": _encode(value.to_dict("tight"), arrays)}
        case _ if tag := tag_of(value):
            state = {key: item for key, item in vars(value).items() if not key.startswith("_")}
            return {"object": [tag, _encode(state, arrays)]}
    raise InputError(f"A model that holds a {type(value).__name__} of your own cannot be saved.")


def _array(content: bytes) -> np.ndarray:
    np.lib.format.read_magic(header := BytesIO(content))
    shape, _, kind = np.lib.format.read_array_header_1_0(header)
    if math.prod(shape) * kind.itemsize > len(content):
        raise ValueError("more values than there are bytes")
    return np.lib.format.read_array(BytesIO(content), allow_pickle=False)


def _decode(value: Any, read: Callable[[str], bytes]) -> Any:
    match value:
        case list():
            return [_decode(item, read) for item in value]
        case {"array": int(number)}:
            return _array(read(f"{number}.npy"))
        case {"tuple": items}:
            return tuple(_decode(items, read))
        case {"dict": pairs}:
            return dict(_decode(pairs, read))
        case {"time": text}:
            return pd.Timestamp(text)
        case {"duration": text}:
            return pd.Timedelta(text)
        case {"frame": content}:
            return pd.DataFrame.from_dict(_decode(content, read), orient="tight")
        case {"object": [tag, state]}:
            return restore(tag, _decode(state, read))
        case {"object": [module, name, state]}:
            return format1.migrate(module, name, _decode(state, read))
        case dict():
            raise ValueError("unknown kind of value")
    return value
