import sys

from support.processes import run_hotlap

KERNEL = """
from hotlap.compiled import compiled
from made.units import TICK_S

@compiled
def seconds(ticks):
    return ticks * TICK_S
"""
ASK = "from made.physics.kernel import seconds as s; print(s(8), len(s.stats.cache_hits))"


def test_the_cache_is_used_until_a_constant_changes_however_far_away(tmp_path):
    package = tmp_path / "made"
    (package / "physics").mkdir(parents=True)
    (package / "physics" / "kernel.py").write_text(KERNEL)
    (package / "units.py").write_text("from made import rates\nTICK_S = 1 / rates.TICK_RATE")

    def answer_and_hits(rate):
        (package / "rates.py").write_text(f"TICK_RATE = {rate}")
        env = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = run_hotlap("-B", "-c", ASK, program=[sys.executable], cwd=tmp_path, env=env)
        return done.stdout.strip() or done.stderr

    assert [answer_and_hits(rate) for rate in (2, 2, 4)] == ["4.0 0", "4.0 1", "2.0 0"]
