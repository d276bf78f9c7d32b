import json
import zipfile
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import airmend
from airmend.models import saving
from airmend.models.climate import Climate
from airmend.models.saving import FORMAT_VERSION, save

EMPTY_ARRAY = b"{'descr': '<f8', 'fortran_order': False, 'shape': (0,)}"


def holding(**state):
    model = Climate(None)
    vars(model).update(state)
    return model


def write_document(path, model, version=FORMAT_VERSION, header=EMPTY_ARRAY):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps({"format": version, "model": model}))
        archive.writestr("0.npy", b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header)
        archive.writestr("checksum", saving._checksum(archive))
    return path


def test_every_kind_of_state_comes_back(tmp_path):
    plain = {("pm25", 1): [None, True, 0.1, "측정소"], "when": pd.Timestamp("2024-02-29 03:00")}
    plain["step"] = pd.Timedelta("15min")
    frame = pd.DataFrame({"variable": ["pm25", "no2"], "mae": [1.5, np.nan]})
    array = np.arange(6, dtype=np.float32).reshape(2, 3)
    save(holding(plain=plain, frame=frame, array=array, _cache=object()), tmp_path / "m")
    back = airmend.load(tmp_path / "m")
    assert back.plain == plain
    pd.testing.assert_frame_equal(back.frame, frame)
    np.testing.assert_array_equal(back.array, array, strict=True)
    assert not hasattr(back, "_cache")


def test_a_foreign_object_is_not_saved(tmp_path):
    with pytest.raises(airmend.InputError, match="holds a set"):
        save(holding(extra={1}), tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(airmend.InputError, match="Upgrade airmend"):
        airmend.load(write_document(tmp_path / "m", None, FORMAT_VERSION + 1))


@pytest.mark.parametrize(
    "address", [["cli", "main"], ["models.saving", "InputError"], ["cli:main"]]
)
def test_a_file_can_name_only_stored_classes(tmp_path, address):
    with pytest.raises(airmend.InputError, match="is not an airmend model"):
        airmend.load(write_document(tmp_path / "m", {"object": [*address, {"dict": []}]}))


def test_a_method_of_a_later_release_asks_for_an_upgrade(tmp_path):
    with pytest.raises(airmend.InputError, match=r"'fill\.later'.*Upgrade airmend"):
        airmend.load(write_document(tmp_path / "m", {"object": ["fill.later", {"dict": []}]}))


def test_a_model_is_not_blamed_for_a_want_of_memory(tmp_path, monkeypatch):
    save(holding(array=np.zeros(3)), tmp_path / "m")
    monkeypatch.setattr(np.lib.format, "read_array", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError):
        airmend.load(tmp_path / "m")


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    path = tmp_path / "m"
    save(holding(array=np.arange(50.0)), path)
    whole = path.read_bytes()
    refused = 0
    for position in range(len(whole)):
        for damaged in whole[:position], whole[:position] + b"\xa5" + whole[position + 1 :]:
            path.write_bytes(damaged)
            try:
                assert airmend.load(path).array.tolist() == list(range(50))
            except airmend.InputError:
                refused += 1
    assert refused > 1.5 * len(whole)


def stored(value):
    return {"object": ["climate", {"dict": [["medians", value]]}]}


@pytest.mark.parametrize(
    ("model", "header"),
    [
        (None, EMPTY_ARRAY),
        (stored([{"array": 0}, {"array": 0}]), EMPTY_ARRAY),
        (stored({"array": 0}), EMPTY_ARRAY.replace(b"<f8", b"|O")),
        (stored({"array": 0}), EMPTY_ARRAY.replace(b"0,", b"9" * 15 + b",")),
        (stored({"array": 0}), EMPTY_ARRAY[:-3]),
        (stored({"duration": 1e300}), EMPTY_ARRAY),
        (stored({"frame": []}), EMPTY_ARRAY),
    ],
    ids=["no model", "array twice", "pickle", "huge shape", "cut header", "duration", "frame"],
)
def test_a_forged_document_is_refused(tmp_path, model, header):
    assert airmend.load(write_document(tmp_path / "m", stored({"array": 0}))).medians.size == 0
    with pytest.raises(airmend.InputError, match="is not an airmend model"):
        airmend.load(write_document(tmp_path / "m", model, header=header))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"", b"", None),
        (b'"level"', b'"lever"', "was changed after it was saved"),
        (b"(2, 3)", b"(3, 2)", "was changed after it was saved"),
    ],
)
def test_a_model_may_be_zipped_again_but_not_edited(tmp_path, old, new, message):
    save(holding(level=90, array=np.zeros((2, 3))), tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as source, zipfile.ZipFile(tmp_path / "n", "w") as copy:
        for name in reversed(source.namelist()):
            copy.writestr(name, source.read(name).replace(old, new))
    if message is None:
        assert airmend.load(tmp_path / "n").level == 90
    else:
        with pytest.raises(airmend.InputError, match=message):
            airmend.load(tmp_path / "n")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_DOCUMENT_BYTES"])
def test_a_model_beyond_the_limits_is_neither_loaded_nor_saved(tmp_path, monkeypatch, limit):
    save(holding(), tmp_path / "m")
    monkeypatch.setattr(saving, limit, 50)
    with pytest.raises(airmend.InputError, match="is larger than a model may be"):
        airmend.load(tmp_path / "m")
    with pytest.raises(airmend.InputError, match="would be larger than a model may be"):
        save(holding(), tmp_path / "n")
    assert not (tmp_path / "n").exists()
