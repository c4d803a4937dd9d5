"""Real `hotlap` processes."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOTLAP = [sys.executable, "-P", "-m", "hotlap_cli"]
PATIENCE_S = 120  # for a cold compiler on a busy machine


def run_hotlap(*arguments, cwd=None, env=None, program=HOTLAP):
    return subprocess.run(
        [*program, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=PATIENCE_S,
    )


def hotlap_json(*arguments, **options):
    """What a command prints with --json. It must succeed."""
    done = run_hotlap(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, **options):
    """The one line with which a command turns down a mistake."""
    done = run_hotlap(*arguments, **options)
    assert done.returncode != 0 and not done.stdout, done.stdout
    (line,) = done.stderr.splitlines()
    return line


def wait_for(condition, seconds=PATIENCE_S):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Running:
    def __init__(self, process, folder):
        self.process, self._folder = process, folder

    @property
    def stdout(self):
        return (self._folder / "out").read_text(encoding="utf-8")

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def stderr(self):
        return (self._folder / "err").read_text(encoding="utf-8")

    def says(self, pattern):
        """Waits for the pattern on standard error, and returns the match."""

        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.stderr)
            assert match or not ended, self.stderr
            return match

        return wait_for(found)

    @property
    def url(self):
        """The first address that it announced, without a closing slash."""
        return self.says(r" at ((?:http|ws)s?://\S+?)/?\s")[1]


@contextlib.contextmanager
def running(*arguments, cwd=None, env=None, program=HOTLAP):
    """A command in the background. It is ended with the block, and may print no traceback."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
            process = subprocess.Popen(
                [*program, *map(str, arguments)],
                stdout=out,
                stderr=err,
                cwd=cwd,
                env=os.environ | (env or {}),
            )
        command = Running(process, folder)
        try:
            yield command
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()
        assert "Traceback" not in command.stderr, command.stderr
