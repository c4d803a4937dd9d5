import importlib.metadata
import sys

import pytest

from hotlap_cli.main import COMMANDS, load_command
from support.processes import refusal, run_hotlap

HEAVY = ("numpy", "numba", "fastapi", "pygame", "gymnasium")


@pytest.mark.parametrize("words", [["--help"], ["--version"], ["train", "--help"]])
def test_help_imports_nothing_heavy(words):
    done = run_hotlap(*words, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and "typer" in done.stderr and "hotlap.errors" in done.stderr
    assert not [name for name in HEAVY if f" {name}\n" in done.stderr]


def test_the_version_is_that_of_the_package():
    assert run_hotlap("--version").stdout == f"hotlap {importlib.metadata.version('hotlap')}\n"


@pytest.mark.parametrize("path", COMMANDS)
def test_every_command_loads(path):
    assert load_command(path).params


def test_a_command_shows_its_own_options_and_a_wrong_one_gets_one_line():
    shown = run_hotlap("train", "mlp", "--help").stdout
    assert "hotlap train mlp" in shown and "--hidden" in shown and "Clone the driving" in shown
    assert "No such command 'ppo'" in refusal("train", "ppo")


@pytest.mark.parametrize(
    "code",
    [
        "import hotlap.errors, gymnasium; gymnasium.make('hotlap:Hotlap-v0')",
        "import hotlap, gymnasium; gymnasium.make('Hotlap-v0')",
        "import gymnasium, hotlap; gymnasium.make('Hotlap-v0')",
    ],
)
def test_the_environment_is_registered_whichever_is_imported_first(code):
    done = run_hotlap("-c", code, program=[sys.executable])
    assert (done.returncode, done.stderr) == (0, "")
