"""Files that cannot be read are refused, with the place and the cause."""

import contextlib
import gzip
import io as streams
import sys
import tracemalloc
import zipfile
import zlib
from unittest.mock import Mock

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import airmend
from airmend import InputError
from airmend.io.text import sheets
from airmend.io.threads import reader_of

HEAD = "time,station,pm25\n2024-01-01 00:00,A,1\n2024-01-01 01:00,A,2\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("time,station,pm25\n", "header but no rows"),
        ("a,b\n1,2\n", "no header with a time column.*column="),
        ("station,lat,lon\nA,1,2\n", "list of stations.*stations"),
        ("time,origin,ws\n2024-01-02,2024-01-01,1\n2024-01-03,,1\n", "row 3: origin is not a date"),
        (bytes(range(256)) * 9, "not text, a workbook or Parquet"),
        ("<!DOCTYPE html><p>Log in</p>", "web page"),
        (HEAD + "2024-01-01 0", "row 4: the file stops in the middle"),
        (HEAD + "2024-01-01 02:00,A,3,5\n", "row 4: more fields than the header"),
        (HEAD + '2024-01-01 02:00,"A,3\n2024-01-01 03:00,A,4\n', "row 4: a quote is never closed"),
        (HEAD + "2024-02-30 00:00,A,3\n", "row 4: '2024-02-30 00:00' is not a date"),
        (HEAD + ",A,3\n", "row 4: it has readings but no time"),
        (HEAD + "2024-01-01 02:00,,3\n", "row 4: 'station' is empty"),
        (HEAD + "2999-01-01 00:00,A,3\n", "row 4: 2999-01-01 is far from"),
        (HEAD + "1900-01-01 00:00,A,3\n", "row 4: 1900-01-01 is far from"),
        (HEAD + "2024-01-02,A,3\n1970-01-01,A,3\n", "row 5: 1970-01-01 is far from"),
        ("time,pm25\n2024-01-01,high\n", "row 2: 'high' is not a number"),
        ("time;pm25\n2024-01-01;1,234\n", "row 2: the comma in '1,234'"),
        ("time,pm25,pm25\n2024-01-01,1,2\n", "both hold pm25"),
        ("time,NO2 (ng/L)\n2024-01-01,1\n", "'ng/L' is not a unit of no2.*unit="),
        ("date,pm25\n13/01/2024,1\n01/14/2024,2\n", "row 3.*date_order"),
        pytest.param(gzip.compress(HEAD.encode())[:-9], "damaged or cut short", id="gzip"),
        (b"PAR1" + b"x" * 50, "damaged or cut short"),
        (b"PK\3\4" + b"x" * 50, "damaged or cut short"),
        (b"\xd0\xcf\x11\xe0" + b"x" * 600, "damaged or cut short"),
    ],
)
def test_refusals(save, content, message):
    with pytest.raises(InputError, match=rf"data\.csv.*{message}"):
        airmend.read(save(content))


@pytest.mark.parametrize(
    "error",
    [
        pa.ArrowMemoryError("malloc of size 64 failed"),
        pa.ArrowException("Unknown error: Failed to launch worker thread"),
        RuntimeError("can't start new thread"),
        OSError("Couldn't deserialize thrift: std::bad_alloc"),
        OSError(12, "Cannot allocate memory"),
        zlib.error("Error -4 while decompressing data"),
    ],
    ids=str,
)
def test_a_file_is_not_blamed_for_a_want_of_memory_or_threads(save, monkeypatch, error):
    monkeypatch.setattr(sheets, "split_text", Mock(side_effect=error))
    with pytest.raises(MemoryError):
        airmend.read(save(HEAD))


def test_arrow_holds_nothing_of_pythons():
    """Its threads would release that while the interpreter shuts down, and abort the process."""
    data = HEAD.encode()
    before = sys.getrefcount(data)
    reader = reader_of(data)
    after = sys.getrefcount(data)
    assert (after, reader.read()) == (before, data)


def test_missing_inputs(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        airmend.read(tmp_path / "*.csv")
    with pytest.raises(InputError, match="holds no CSV"):
        airmend.read(tmp_path)
    with pytest.raises(TypeError, match="paths or tables"):
        airmend.read(7)


def test_the_lock_file_of_an_open_workbook_is_passed_over(save, tmp_path):
    files = [save([["time", "pm25"], ["2024-01-01", 5]], "a.xlsx"), save(bytes(165), "~$a.xlsx")]
    for source in files, tmp_path, tmp_path / "*.xlsx":
        assert airmend.read(source)["pm25"].tolist() == [5]


def test_a_stray_stamp_can_be_left_out(save):
    assert len(airmend.read(save(HEAD + "2999-01-01,A,3\n"), end="2025")) == 2


def test_content_counts_for_more_than_the_name(save):
    table = airmend.read(save(HEAD))
    packed = gzip.compress(HEAD.encode())
    for path in save(HEAD, "text.xlsx"), save(table.to_parquet(), "a.csv"), save(packed, "b.csv"):
        pd.testing.assert_frame_equal(airmend.read(path), table)


def test_a_gzip_is_refused_before_it_is_held(save, monkeypatch):
    monkeypatch.setattr(sheets, "_PIECE", 1 << 16)
    rows = "2024-01-01 01:00,A,2\n" * 9000
    assert len(airmend.read(save(gzip.compress((HEAD + rows).encode()), "long.csv.gz"))) == 2
    bomb = save(gzip.compress(b"0" * 1_000_000) * 60, "bomb.csv.gz")
    tracemalloc.start()
    with pytest.raises(InputError, match="holds more than 50 MB"):
        airmend.read(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def with_far_cell(name, text):
    content = streams.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["time", "pm25"])
        sheet.write_row("A2", ["2024-01-01", 5])
        sheet.write(name, text, book.add_format({"bold": True}))
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "span"), [("XFD9000", "9,000 rows by 16,384"), ("Z1000000", "1,000,000 rows by 26")]
)
def test_a_far_off_cell_is_refused_unless_it_is_only_formatted(save, name, span):
    with pytest.raises(InputError, match=f"{span} columns"):
        airmend.read(save(with_far_cell(name, "x"), "sparse.xlsx"))
    assert len(airmend.read(save(with_far_cell(name, None), "styled.xlsx"))) == 1


def test_opendocument_is_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("content.xml", "")
    with pytest.raises(InputError, match=r"OpenDocument.*Save it as CSV or xlsx"):
        airmend.read(tmp_path)


CELLS = "time date hour year station pm25 NO2(ppb) value parameter unit origin pm25_flag filled"
CELLS += ' 2024-01-01 2024-01-01T01:00Z 13/01/2024 24:00 1 2,5 -999 1e999 ppb " A'


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(["", *CELLS.split()]), max_size=4), max_size=4))
def test_any_jumble_is_read_or_refused_clearly(save, notes, rows):
    lines = ["time;pm25;value;station", "2024-01-01;1;2;A"][: len(rows) % 3]
    path = save("\n".join(lines + [";".join(row) for row in rows]))
    with contextlib.suppress(InputError):
        table = airmend.read(path)
        assert list(table.columns[:2]) == ["time", "station"]
        assert table["time"].notna().all()
