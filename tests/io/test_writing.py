"""What is written reads back exactly, is safe in a spreadsheet, and appears whole."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import command

import airmend
from airmend import InputError, io
from airmend.core.flags import FLAGS
from airmend.io.writing import writer

ENDINGS = [".csv", ".csv.gz", ".tsv", ".parquet", ".xlsx"]
TIMES = pd.date_range("2024-01-01", periods=3, freq="h", unit="us")
FILLED = pd.DataFrame(
    {
        "time": TIMES,
        "station": ["001", "=1+1", "NA"],
        "pm25": [0.1 + 0.2, 1e-7, np.nan],
        "pm25_flag": pd.Categorical(["ok", "filled", "missing"], dtype=FLAGS),
        "pm25_lo": [np.nan, 2.0, np.nan],
        "pm25_raw": np.nan,
        "@remark": ['say "a,b"\nc', "'-x", "서울; µ"],
        "count": [1, 2, 3],
        "holiday": [True, False, True],
    }
)
FORECAST = pd.DataFrame(
    {"time": TIMES, "station": "A", "origin": TIMES[0], "lead": [1, 2, 3], "pm25": 4.0}
).assign(pm25_mean=5.0, pm25_q10=1.0)
FINDINGS = pd.DataFrame(
    {"time": TIMES[0], "station": "A", "variable": ["no2", "pm25"], "value": [-999.0, 3.0]}
).assign(rule="code", action="reject")


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("table", [FILLED, FORECAST, FINDINGS], ids=["fill", "ahead", "check"])
def test_results_read_back_bit_for_bit(tmp_path, table, ending):
    table = table.astype(dict.fromkeys(table.select_dtypes("datetime"), "M8[us]"))
    airmend.write(table, tmp_path / f"out{ending}")
    pd.testing.assert_frame_equal(airmend.read(tmp_path / f"out{ending}"), table, check_exact=True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.floats(allow_infinity=False), min_size=3, max_size=3),
    st.text("=+-@'\",;\t\n aµ", max_size=6),
)
def test_any_number_and_text_survive_csv(tmp_path, numbers, text):
    table = pd.DataFrame({"time": TIMES, "station": "A", "no2": numbers, "note": [text + "x"] * 3})
    airmend.write(table, tmp_path / "out.csv")
    pd.testing.assert_frame_equal(airmend.read(tmp_path / "out.csv"), table, check_exact=True)


def test_csv_holds_no_formula(tmp_path):
    texts = ["=A1", "+1", "-x", "@y"]
    airmend.write(pd.DataFrame({"=h": texts, "n": -1.5}), tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["'=h,n", *(f"'{text},-1.5" for text in texts)]


def test_workbook_holds_no_formula_and_tints_only_estimates(tmp_path):
    airmend.write(FILLED, tmp_path / "out.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet
    assert '<c r="C3" s=' in sheet
    assert '<c r="C2">' in sheet


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    def interrupted(table, separator):
        yield b"time"
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(writer, "_lines", interrupted)
    with pytest.raises(KeyboardInterrupt):
        airmend.write(FILLED, tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_bad_outputs_are_refused_early(tmp_path, save):
    with pytest.raises(InputError, match=r"End the name in \.csv"):
        io.require_output(tmp_path / "out.json")
    with pytest.raises(InputError, match="is also an input"):
        io.require_output(save("x"), [tmp_path])
    with pytest.raises(InputError, match="do not fit in a sheet"):
        airmend.write(pd.DataFrame({"a": np.zeros(1_048_576)}), tmp_path / "out.xlsx")


def test_convert_passes_its_options_and_keeps_notes_off_standard_output(save):
    path = save("Datum,Gas\n01/02/2024 01:00,10\n01/02/2024 02:00,20\n")
    options = "--column Gas=co --unit co=ug/m3 --date-order dmy --time-label end --timezone -3"
    result = command("convert", path, *options.split(), "--end", "2024-02-01T00:00", "-o", "-")
    assert result.stdout == "time,station,co,utc_offset\n2024-02-01 00:00:00,site,0.01,-3.0\n"
    assert "co converted from ug/m3" in result.stderr


def test_convert_exits_2_and_writes_nothing_on_a_fault(save, tmp_path):
    result = command("convert", save(""), "-o", tmp_path / "out.csv")
    assert (result.exit_code, "is empty" in result.stderr) == (2, True)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_a_column_of_lists_becomes_text(tmp_path, ending):
    frame = pd.DataFrame({"time": ["2024-01-01", "2024-01-02"], "pm25": 9, "tags": [["a"], [2]]})
    frame.to_json(tmp_path / "in.json", orient="records")
    for table in airmend.read(frame), airmend.read(tmp_path / "in.json", city_mean=True):
        airmend.write(table, tmp_path / f"out.{ending}")
        assert airmend.read(tmp_path / f"out.{ending}")["tags"].tolist() == ["['a']", "[2]"]
