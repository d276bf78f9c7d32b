import os
from pathlib import Path

import pytest

from airmend import InputError
from airmend.core.files import require_writable, staged_file, staged_folder


def test_an_interrupted_write_leaves_the_earlier_output(tmp_path):
    (tmp_path / "a.csv").write_text("earlier")

    def interrupted():
        with staged_folder(tmp_path) as scratch:
            (scratch / "a.csv").write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "earlier"}


def test_a_full_disk_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="No space left"), staged_file(tmp_path / "a.csv"):
        raise OSError(28, "No space left on device")
    assert not list(tmp_path.iterdir())


def test_missing_folders_are_made_only_when_writing(tmp_path):
    path = tmp_path / "new" / "a.csv"
    require_writable(path)
    assert not list(tmp_path.iterdir())
    with staged_file(path) as scratch:
        scratch.write_text("whole")
    assert path.read_text() == "whole"


@pytest.mark.parametrize(
    ("output", "cause"),
    [("in.csv", "is also an input"), (".", "is a folder"), ("in.csv/out.csv", "Cannot write")],
)
def test_bad_outputs_are_refused(tmp_path, output, cause):
    (tmp_path / "in.csv").touch()
    with pytest.raises(InputError, match=cause):
        require_writable(tmp_path / output, [tmp_path / "in.csv"])


def test_outputs_are_not_made_in_a_private_folder(tmp_path):
    """On Windows they would keep its permissions, and colleagues could not open them."""
    (tmp_path / "usual").mkdir()
    with staged_folder(tmp_path) as scratch:
        assert scratch.stat().st_mode == (tmp_path / "usual").stat().st_mode


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def write_run(folder, text, names=("a", "b", "sub/c"), obsolete=()):
    with staged_folder(folder, obsolete) as scratch:
        (scratch / "sub").mkdir()
        for name in names:
            (scratch / name).write_text(text)


@pytest.mark.parametrize("fault", [PermissionError(13, "In use"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("failing", range(6))
def test_a_folder_changes_wholly_or_not_at_all(tmp_path, monkeypatch, fault, failing):
    """As when Windows will not rename a file that is open in a spreadsheet."""
    write_run(tmp_path, "old")
    before, replace, seen = contents(tmp_path), Path.replace, []

    def faulty(source, target):
        seen.append(contents(tmp_path))  # What a kill at this moment would leave.
        if len(seen) == failing + 1:
            raise fault
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", faulty)
    with pytest.raises((InputError, KeyboardInterrupt), match=r"Close any program|^$"):
        write_run(tmp_path, "new")
    assert contents(tmp_path) == before
    for state in seen:
        assert len({text for name, text in state.items() if not name.startswith(".")}) <= 1
        assert list(state.values()).count("old") == 3


def test_obsolete_files_go_and_others_stay(tmp_path):
    write_run(tmp_path, "old")
    write_run(tmp_path, "new", ["a"], obsolete=[tmp_path / "sub/c"])
    assert contents(tmp_path) == {"a": "new", "b": "old"}
    assert not list(tmp_path.glob(".*"))


def test_what_a_killed_process_left_is_cleared_once_it_is_old(tmp_path):
    for name, age in ("old", 2 * 86_400), ("busy", 60):
        scratch = tmp_path / f".airmend-partial-{name}"
        scratch.mkdir()
        (scratch / "half.csv").touch()
        then = scratch.stat().st_mtime - age
        os.utime(scratch / "half.csv", (then, then))
        os.utime(scratch, (0, 0))
    write_run(tmp_path, "new")
    assert [path.name for path in tmp_path.glob(".*")] == [".airmend-partial-busy"]


def test_no_folder_named_like_the_home_folder_is_made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="in place of ~"):
        require_writable("~/filled.csv")
    with pytest.raises(InputError, match="in place of ~"), staged_folder("~/out"):
        pass
    assert not list(tmp_path.iterdir())
