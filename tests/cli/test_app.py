import re
import subprocess
import sys

import pytest
from support import command

import airmend
from airmend.cli.app import COMMANDS
from airmend.forecasting.methods import METHODS as FORECASTERS
from airmend.imputation.methods import METHODS as FILLERS


def test_importing_says_nothing_and_loads_nothing_heavy():
    code = (
        "import sys, airmend, airmend.cli.app\n"
        "sys.exit(sorted({'numpy', 'pandas', 'torch'} & set(sys.modules)) or None)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_command_loads_no_library_that_it_does_not_use(tmp_path):
    airmend.write(airmend.generate(stations=1, days=9), tmp_path / "in.csv")
    code = (
        "import sys, airmend.workflows.trends, airmend.spatial.interpolator\n"
        "from airmend.cli.app import app\n"
        "app(['fill', 'in.csv', '--variables', 'no2', '-o', 'out.csv'], standalone_mode=False)\n"
        "sys.exit(sorted({'sklearn', 'scipy.stats', 'holidays'} & set(sys.modules)) or None)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("name", airmend.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(airmend, name).__doc__


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_an_example(name):
    shown = command(name, "--help").stdout
    assert f"airmend {name}" in shown.partition("Example")[2]


def test_methods_lists_both_registries():
    listed = {line.split()[0] for line in command("methods").stdout.splitlines()}
    assert {*FILLERS.entries, *FORECASTERS.entries} <= listed


def test_help_groups_every_command_by_purpose():
    shown = command("--help").stdout.partition("Start here:")[2]
    assert re.findall(r"(?m)^  (\w+)", shown) == COMMANDS


def test_the_statistics_are_in_scoring():
    assert all(getattr(airmend.scoring, name).__doc__ for name in airmend.scoring.__all__)
