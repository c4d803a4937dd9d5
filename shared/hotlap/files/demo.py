"""Demo files: each state that a driver saw, with the action that was then really applied."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, TypeAlias

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Floats, Ints
from hotlap.errors import HotlapError
from hotlap.files.action_log import Tape, TapeLabel
from hotlap.files.archive import Archive, pack_archive, read_archive, write_atomically
from hotlap.race.recorder import Span

KIND, VERSION = "demo", 1
WHOLE_LAP_SHARE = 0.9  # of a lap's ticks that must be in the demo for its time to count

Source: TypeAlias = Literal["human", "scripted", "model"]


class DemoLabel(BaseModel):
    driver: str
    source: Source
    car: int  # the driver's place among the tape's entries
    laps_s: list[float]
    crashes: int  # that the recorded driving led into
    state_hash: str  # of the tape, which is the replay that the demo came from
    tape: TapeLabel


@dataclass(frozen=True)
class Demo:
    s: Floats  # (n, state size)
    a: Floats  # (n, 2)
    tick: Ints  # (n,)
    lap: Ints  # (n,), from 0
    xy: Floats  # (n, 2)
    label: DemoLabel
    tape: Tape

    @classmethod
    def cut(cls, tape: Tape, car: int, spans: Sequence[Span], source: Source, driver: str) -> Self:
        """Plays the tape, and keeps one car's ticks within the spans."""
        count = len(tape.actions)
        kept = np.zeros(count, bool)
        for first, end in spans:
            kept[first:end] = True
        ticks = np.flatnonzero(kept)
        if not len(ticks):
            raise HotlapError("nothing has been recorded")

        states = np.empty((count + 1, tape.label.setting.state_size), np.float32)
        xy = np.empty((count + 1, 2), np.float32)
        laps, crashes = np.empty((2, count + 1), np.int64)
        for world in tape.play():
            now, score = world.simulator.cars[car], world.scores[car]
            states[world.tick], xy[world.tick] = world.states[car], (now["x"], now["y"])
            laps[world.tick], crashes[world.tick] = len(score.laps_s), score.crashes

        crashed_in = np.diff(crashes) > 0
        label = DemoLabel(
            driver=driver,
            source=source,
            car=car,
            laps_s=[
                lap_s
                for lap, lap_s in enumerate(score.laps_s)
                if kept[laps[:-1] == lap].mean() >= WHOLE_LAP_SHARE
            ],
            crashes=int((crashed_in[1:] & kept[:-1]).sum()),
            state_hash=world.state_hash,
            tape=tape.label,
        )
        return cls(
            states[ticks], tape.actions[ticks, car], ticks, laps[ticks], xy[ticks], label, tape
        )

    @classmethod
    def read(cls, archive: Archive) -> Self:
        label = archive.meta(KIND, VERSION, DemoLabel)
        s = archive.array("s", np.float32, None, label.tape.setting.state_size)
        return cls(
            s,
            archive.array("a", np.float32, len(s), 2),
            archive.array("tick", np.int64, len(s)),
            archive.array("lap", np.int64, len(s)),
            archive.array("xy", np.float32, len(s), 2),
            label,
            Tape.read(archive, label.tape),
        )

    @property
    def stem(self) -> str:
        """The track's name, made fit for a file name on any system."""
        return re.sub(r"[^A-Za-z0-9_-]+", "-", self.label.tape.track).strip("-") or "track"

    def pack(self) -> bytes:
        rows = {"s": self.s, "a": self.a, "tick": self.tick, "lap": self.lap, "xy": self.xy}
        return pack_archive(KIND, VERSION, self.label, {**self.tape.arrays, **rows})  # type: ignore[dict-item]

    def save(self, path: Path) -> None:
        write_atomically(path, self.pack())

    def save_in(self, folder: Path) -> Path:
        """Saves under the track's name and the next free number. It never overwrites."""
        number = 0
        try:
            folder.mkdir(parents=True, exist_ok=True)
            while True:
                number += 1
                path = folder / f"{self.stem}-{number:03}.npz"
                try:
                    path.touch(exist_ok=False)  # claims the name, even against another process
                    break
                except FileExistsError:
                    continue
        except OSError as error:
            raise HotlapError(f"cannot write in {folder}: {error.strerror}") from error
        try:
            self.save(path)
        except BaseException:
            path.unlink()
            raise
        return path


def load_demo(path: Path) -> Demo:
    return Demo.read(read_archive(path))
