"""A league's folder. A heat is done once its replay is there, so any interruption can resume."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from hotlap.errors import HotlapError
from hotlap.files.archive import write_atomically
from hotlap.files.replay import load_replay
from hotlap.race.result import RaceResult
from hotlap_policies.league.draw import Heat, League
from hotlap_policies.league.hand_ins import LEAGUE_MARK
from hotlap_policies.league.heat_page import heat_page
from hotlap_policies.league.workers import Finished

Runner = Callable[[Sequence[Heat]], Finished]


def replay_path(folder: Path, heat: Heat) -> Path:
    return folder / "replays" / f"{heat.name}.npz"


def page_path(folder: Path, heat: Heat) -> Path:
    return folder / "heats" / f"{heat.name}.html"


def run_season(
    league: League, folder: Path, runner: Runner, progress: Callable[[int, int], None]
) -> list[tuple[Heat, RaceResult]]:
    heats = league.heats()
    _claim(folder, league.fingerprint)
    to_run = [heat for heat in heats if not replay_path(folder, heat).exists()]
    done = len(heats) - len(to_run)
    progress(done, len(heats))
    if to_run:
        with contextlib.closing(runner(to_run)) as finished:
            for count, (heat, replay) in enumerate(finished, done + 1):
                write_atomically(replay_path(folder, heat), replay)
                _write_page(folder, heat)
                progress(count, len(heats))
    for heat in heats:
        if not page_path(folder, heat).exists():
            _write_page(folder, heat)
    return [(heat, load_replay(replay_path(folder, heat)).result) for heat in heats]


def _write_page(folder: Path, heat: Heat) -> None:
    page = heat_page(heat.name, load_replay(replay_path(folder, heat)))
    write_atomically(page_path(folder, heat), page)


def _claim(folder: Path, fingerprint: str) -> None:
    mark = folder / LEAGUE_MARK
    ours = mark.is_file() and mark.read_bytes() == fingerprint.encode()
    if not ours and (any(folder.glob("replays/*.npz")) or any(folder.glob("standings.*"))):
        raise HotlapError(
            f"{folder} holds a league of other entries, tracks or options; choose another --out"
        )
    write_atomically(mark, fingerprint.encode())
