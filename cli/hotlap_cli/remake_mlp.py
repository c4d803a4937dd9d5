"""`python -m hotlap_cli.remake_mlp FILE`: the commands that made the shipped `mlp`.

Its demos are scripted, on the shipped tracks and on generated ones. It has no teacher.
"""

import subprocess
import sys
import tempfile

from hotlap.tracks.catalog import SHIPPED

TRACKS = (*SHIPPED, *(f"random:{seed}" for seed in range(1, 26)))
SECONDS = 90
TRAINING = (
    "--hold-out",
    "none",
    "--epochs",
    "20",
    "--batch",
    "256",
    "--no-picture",
    "--no-match-pace",
)


def hotlap(*arguments: str) -> None:
    print("hotlap", *arguments, flush=True)
    if code := subprocess.run([sys.executable, "-P", "-m", "hotlap_cli", *arguments]).returncode:
        sys.exit(code)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit("usage: python -m hotlap_cli.remake_mlp FILE")
    with tempfile.TemporaryDirectory() as demos:
        for track in TRACKS:
            where = "--track", track, "--seconds", str(SECONDS), "--out", demos
            hotlap("demo", "record", "keyboard", *where)
        hotlap("train", "mlp", demos, "--out", sys.argv[1], *TRAINING)
