import threading

import pandas as pd
import pytest

import airmend
from airmend.core.messages import collected_notes, note
from airmend.workflows import pipeline
from airmend.workflows.overlap import has_spare_cores, overlapped

PATIENCE = 60


def test_both_run_at_once_and_are_heard_in_turn():
    spoken = threading.Event()

    def first():
        assert spoken.wait(PATIENCE)
        note("first")
        return 1

    def second():
        note("second")
        spoken.set()
        return 2

    with collected_notes() as notes:
        assert overlapped(first, second, "Waiting") == (1, 2)
    assert notes == ["first", "second"]


def test_an_error_of_the_first_does_not_wait_for_the_second():
    release, ended = threading.Event(), threading.Event()
    with pytest.raises(ValueError, match="'first'"):
        overlapped(lambda: int("first"), lambda: (release.wait(PATIENCE), ended.set()), "")
    assert not ended.is_set()
    release.set()


def test_an_error_of_the_second_reaches_the_caller():
    with pytest.raises(ValueError, match="'second'"):
        overlapped(lambda: 1, lambda: int("second"), "")


def test_a_limit_on_the_cores_leaves_none_spare():
    with airmend.workers(jobs=2):
        assert not has_spare_cores()


def test_a_run_gives_the_same_with_and_without_overlap(monkeypatch):
    data, results = airmend.generate(stations=2, days=40), []
    for spare in True, False:
        monkeypatch.setattr(pipeline, "has_spare_cores", lambda spare=spare: spare)
        results.append(airmend.run(data, variables="pm25", horizon="12h"))
    together, apart = results
    assert together.notes == apart.notes
    for name in "filled", "forecast", "drivers", "summary":
        pd.testing.assert_frame_equal(
            getattr(together, name), getattr(apart, name), check_exact=True
        )
