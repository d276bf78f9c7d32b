"""A full disk, a kill or Ctrl-C leaves the earlier outputs as they were."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import command

import airmend

resource = pytest.importorskip("resource", reason="these tests need POSIX limits and signals")

FILL = "fill in.parquet --method linear --no-check"
RUN = "run in.parquet --method linear --forecast-method persistence --horizon 3h --no-check -o out"
COMPARE = "compare fill in.parquet --methods linear --gaps 3h --no-check -o out"
EARLIER = "filled.csv ranking.csv report.html settings.json a.csv a.csv.gz a.parquet a.xlsx a.model"

# Runs the command, and stalls once it has written one whole file to its scratch folder.
STALLING = """
import os, signal, time
from airmend import cli, io

def stall(*arguments, write=io.write):
    write(*arguments)
    print("writing", flush=True)
    for _ in range(6000):  # One long sleep would miss a signal that came just before it.
        time.sleep(0.1)

io.write = stall
signal.signal(signal.SIGINT, signal.default_int_handler)
cli.main()
"""


@pytest.fixture(autouse=True)
def earlier_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    airmend.write(airmend.generate(stations=2, days=15).iloc[:, :4], "in.parquet")
    Path("out").mkdir()
    for name in EARLIER.split():
        Path("out", name).write_bytes(b"earlier")


def assert_untouched(but=()):
    found = [path for path in Path("out").iterdir() if not path.name.startswith(but)]
    assert {path.name: path.read_text() for path in found} == dict.fromkeys(
        EARLIER.split(), "earlier"
    )


@pytest.mark.parametrize(
    "line",
    [
        *(f"{FILL} -o out/a.{ending}" for ending in ("csv", "csv.gz", "parquet", "xlsx")),
        f"{FILL} --save-model out/a.model -o out/a.csv",
        f"{FILL} --draws 2 -o out/a.csv",
        f"{FILL} --stations-at-once 2 -o out/a.parquet",
        RUN,
        COMPARE,
    ],
)
def test_a_full_disk(line, monkeypatch):
    # Python 3.11 would keep a .pyc that the limit cut short, and every later import would fail.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (30_000 if line in (RUN, COMPARE) else 1_500, limits[1])
    )
    try:
        result = command(*line.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 2
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot write to out")
    assert ".airmend" not in result.stderr
    assert_untouched(but="checkpoints")


@pytest.mark.parametrize(
    ("line", "name"),
    [(f"{FILL} --draws 1 -o out/a.csv", "SIGTERM"), (COMPARE, "SIGINT"), (RUN, "SIGKILL")],
)
def test_a_signal_while_writing(line, name):
    number, pipes = getattr(signal, name), {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STALLING, *line.split()], **pipes) as child:
        assert child.stdout.readline().startswith(b"writing")
        child.send_signal(number)
        said = child.communicate(timeout=120)[1].decode()
    assert "Traceback" not in said
    if name == "SIGKILL":
        assert_untouched(but=".airmend-partial-")
    else:
        assert child.returncode == 128 + number
        assert said.endswith("Interrupted. No output was left half written.\n")
        assert_untouched(but="checkpoints")


def test_a_full_disk_behind_standard_output(monkeypatch):
    def full(table, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(airmend.io, "write", full)
    result = command(*FILL.split(), "-o", "-")
    assert (result.exit_code, "The disk is full" in result.stderr) == (2, True)


def test_a_console_that_lacks_the_symbols():
    line = [sys.executable, "-m", "airmend", *FILL.split(), "-o", "-"]
    done = subprocess.run(line, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout[:13]) == (0, b"time,station,")
    assert b"Mean absolute error by gap length" in done.stderr
