import json
import shlex

import numpy as np
import pandas as pd
import pytest
from support import command

import airmend
from airmend import compare_fill
from airmend.comparison import Candidate, experiment
from airmend.comparison.runs import Checkpoints, Trial
from airmend.imputation.methods.baselines import ForwardFill


@pytest.fixture(scope="module")
def data():
    return airmend.generate(stations=2, days=20)


def resumed(data, folder, methods="knn", **options):
    return compare_fill(data, methods, resume=folder, **options).runs["resumed"].tolist()


def test_finished_methods_survive_an_interruption(data, tmp_path):
    class Interrupted(ForwardFill):
        def fit(self, grid, targets, rng):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare_fill(data, ["linear", Interrupted()], resume=tmp_path)
    again = compare_fill(data, "mean,linear", resume=tmp_path, rank_by="rmse")
    assert again.runs["resumed"].tolist() == [False, True]
    pd.testing.assert_frame_equal(again.predictions, compare_fill(data, "mean,linear").predictions)


@pytest.mark.parametrize(
    "change",
    [
        {"methods": "knn:k=3"},
        {"seed": 1},
        {"gaps": "3h"},
        {"scope": "station"},
        {"level": 80},
        {"check": False},
        {"inputs": "pm10"},
    ],
    ids=str,
)
def test_other_settings_start_afresh(data, tmp_path, change):
    assert resumed(data, tmp_path) == [False]
    assert resumed(data, tmp_path, **change) == [False]


@pytest.mark.parametrize(
    "candidate",
    [
        Candidate("lstm", settings={"warm_start": "start.airmend"}),
        Candidate("auto", fill_with="lstm:warm_start=start.airmend"),
    ],
)
def test_another_model_under_a_warm_starts_name_starts_afresh(candidate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial, paths = Trial("runs", 0, np.arange(3), pd.DataFrame({"observed": [1.0]})), []
    for content in b"first", b"first", b"second":
        (tmp_path / "start.airmend").write_bytes(content)
        paths.append(Checkpoints(tmp_path, "the same data").path(candidate, trial))
    assert paths[0] == paths[1] != paths[2]


def test_other_data_or_versions_start_afresh(data, tmp_path, monkeypatch):
    resumed(data, tmp_path)
    assert resumed(data.sample(frac=1, random_state=0), tmp_path) == [True]
    edited = data.copy()
    edited.loc[data["temp"].first_valid_index(), "temp"] += 0.1
    assert resumed(edited, tmp_path) == [False]
    newer = experiment.versions() | {"airmend_source": "edited"}
    monkeypatch.setattr(experiment, "versions", lambda: newer)
    assert resumed(data, tmp_path) == [False]


def test_an_edited_overrides_file_starts_afresh(data, tmp_path):
    path = tmp_path / "overrides.csv"
    for hour, expected in ("03", False), ("03", True), ("04", False):
        path.write_text(f"time,station,variable,action\n2023-09-02 {hour}:00,Centre,no2,reject\n")
        assert resumed(data, tmp_path, overrides=path) == [expected]


def test_a_users_object_is_always_run_again(data, tmp_path):
    assert [resumed(data, tmp_path, [ForwardFill()]) for _ in range(2)] == [[False], [False]]


def test_a_damaged_checkpoint_is_redone(data, tmp_path):
    resumed(data, tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:200])
    assert [resumed(data, tmp_path) for _ in range(2)] == [[False], [True]]


def test_the_command_writes_everything_and_resumes(data, tmp_path):
    source, out = tmp_path / "network.csv", tmp_path / "out"
    airmend.write(data, source)
    arguments = "compare", "fill", source, "--methods", "mean,linear", "--threshold", 20, "-o", out
    first, second = command(*arguments), command(*arguments)
    assert first.exit_code == 0
    assert "linear has the lowest MAE for PM2.5" in first.stderr
    assert "Resumed 2 of 2 runs" in second.stderr
    assert "linear" in (out / "report.html").read_text(encoding="utf-8")

    settings = json.loads((out / "settings.json").read_text(encoding="utf-8"))
    assert settings["thresholds"] == {"pm25": 20}
    assert shlex.split(settings["command"]) == ["airmend", *map(str, arguments)]
    assert "network.csv: PM2.5 at" in (out / "report.html").read_text(encoding="utf-8")
    assert settings["versions"]["pandas"] == pd.__version__
    options = {name: settings[name] for name in ("gaps", "share", "scope", "seed", "variables")}
    methods = [each["method"] for each in settings["methods"]]
    repeated = compare_fill(settings["data"]["files"], methods, **options)
    for name, column in ("ranking", "mae"), ("predictions", "predicted"):
        written = pd.read_csv(out / f"{name}.csv")[column]
        assert written.tolist() == pytest.approx(getattr(repeated, name)[column].tolist())


def test_the_forecast_command_compares_input_sets(data, tmp_path):
    airmend.write(data, tmp_path / "network.csv")
    options = "--methods persistence --horizon 6h --origins 2 --inputs pm25 --inputs no2"
    run = command("compare", "forecast", tmp_path / "network.csv", *options.split(), "-o", tmp_path)
    assert run.exit_code == 0
    ranking = pd.read_csv(tmp_path / "ranking.csv")
    assert ranking["method"].tolist() == ["persistence [pm25]", "persistence [no2]"]


def test_the_command_never_overwrites_its_input(data, tmp_path):
    airmend.write(data, tmp_path / "scores.csv")
    run = command("compare", "fill", tmp_path / "scores.csv", "-o", tmp_path)
    assert (run.exit_code, "is also an input" in run.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["scores.csv"]
