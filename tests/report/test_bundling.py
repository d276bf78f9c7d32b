import sys

import pytest

from airmend.report.bundling import chart_library


@pytest.fixture(scope="module")
def script():
    return chart_library().result()


def test_a_file_in_the_working_folder_is_not_run(script, tmp_path, monkeypatch):
    (tmp_path / "vl_convert.py").write_text("def javascript_bundle(snippet): return 'planted'")
    monkeypatch.chdir(tmp_path)
    assert chart_library.__wrapped__().result() == script


def test_it_is_bundled_here_if_no_process_can_start(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    assert chart_library.__wrapped__().result() == script
