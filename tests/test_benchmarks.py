import sys
from pathlib import Path

from support.processes import run_hotlap

ROOT = Path(__file__).parents[1]
NEEDS_AN_EXTRA = {"sb3"}


def test_every_benchmark_can_be_imported():
    names = {path.stem for path in ROOT.glob("benchmarks/[!_]*.py")} - NEEDS_AN_EXTRA
    code = "; ".join(f"import benchmarks.{name}" for name in sorted(names))
    done = run_hotlap("-c", code, program=[sys.executable], cwd=ROOT)
    assert "server" in names and done.returncode == 0, done.stderr
