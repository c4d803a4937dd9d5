"""`python -m hotlap_cli.remake_mlp FILE`: the commands that made the shipped `mlp`.

Its demos are scripted, on the shipped tracks and on generated ones. It has no teacher.
"""

import sys
import tempfile

from hotlap.errors import HotlapError
from hotlap.tracks.catalog import SHIPPED
from hotlap_cli.main import load_command

# Who drives where, and for how many seconds. `keyboard` cannot get round a pointed hairpin.
DEMOS = (
    *(("keyboard", track, 90) for track in SHIPPED),
    *(("keyboard", f"random:{seed}", 90) for seed in range(1, 26)),
    *(("rules", f"hard:{seed}", 40) for seed in range(1, 61)),
)
TRAINING = "--hold-out none --epochs 20 --batch 256 --reaction-ms 100 --no-picture --no-match-pace"


def hotlap(command: str, *arguments: str) -> None:
    print("hotlap", command, *arguments, flush=True)
    try:
        load_command(command).main(list(arguments), standalone_mode=False)
    except HotlapError as error:
        sys.exit(f"hotlap: {error}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit("usage: python -m hotlap_cli.remake_mlp FILE")
    with tempfile.TemporaryDirectory() as demos:
        for driver, track, seconds in DEMOS:
            where = "--track", track, "--seconds", str(seconds), "--out", demos
            hotlap("demo record", driver, *where)
        hotlap("train mlp", demos, "--out", sys.argv[1], *TRAINING.split())
