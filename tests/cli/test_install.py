"""Hotlap as pip installs it, run outside the checkout, among files that have its folders' names."""

import json
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from support.processes import running

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def call(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def wheel(folder):
    call(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of the files as they are now, and as git would keep them."""
    shutil.copytree(
        ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv", "node_modules", ".*_cache")
    )
    call("git", "init", "--quiet", cwd=folder)
    call("git", "add", "--all", cwd=folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=no"]
    call("git", *author, "commit", "--quiet", "--message=test", cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_hotlap_races_and_serves_its_page(source, tmp_path):
    home, work = tmp_path / "venv", tmp_path / "work"
    venv.create(home)
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    library = Path(paths["purelib"])
    call(*PIP, "install", *OFFLINE, "--target", library, source(tmp_path / "source"))
    names = {path.name.partition("-")[0] for path in library.iterdir()}
    assert {name for name in names if not name.startswith("hotlap")} <= {"bin", "Scripts"}
    # Lends the dependencies, but not the checkout: a lent folder's own .pth files are not read.
    (library / "dependencies.pth").write_text("\n".join(site.getsitepackages()))

    (work / "policies").mkdir(parents=True)
    for name in ("server.py", "shared.py", "hotlap.py", "policies/__init__.py"):
        (work / name).write_text("raise SystemExit('this belongs to the user')")
    (script,) = (
        library.glob("*/hotlap") if sys.platform != "win32" else library.glob("*/hotlap.exe")
    )
    program = [shutil.which("python", path=paths["scripts"]), script]
    race = ["race", "--headless", "--json", "--budget-ms", 200, "--time-limit", 3]
    with running(*race, program=program, cwd=work) as command:
        page = httpx.get(command.url.partition("#")[0] + "main.js", trust_env=False)
        assert command.process.wait(120) == 0, command.stderr
        cars = json.loads(command.stdout)["cars"]
    assert page.status_code == 200
    assert [car["name"] for car in cars if car["distance_m"] > 5] == ["rules", "mlp", "td3"]
