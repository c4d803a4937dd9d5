"""Demo files: each state that a driver saw, with the action that was then really applied."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self, TypeAlias

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Floats, Ints
from hotlap.errors import HotlapError
from hotlap.files.action_log import ActionLog, LogHeader
from hotlap.files.archive import Archive, pack_archive, read_archive, write_atomically
from hotlap.race.recorder import Span, without_run_ups
from hotlap.setting import SPEED

KIND, VERSION = "demo", 1
WHOLE_LAP_SHARE = 0.9  # of a lap's ticks that must be in the demo for its time to count

Source: TypeAlias = Literal["human", "scripted", "model"]


class DemoLabel(BaseModel):
    driver: str
    source: Source
    car: int  # the driver's place among the log's entries
    laps_s: list[float]
    crashes: int  # that the recorded driving led into
    state_hash: str  # of the log, which is the replay that the demo came from
    tape: LogHeader  # by this name in format 1


@dataclass(frozen=True)
class Demo:
    s: Floats  # (n, state size)
    a: Floats  # (n, 2)
    tick: Ints  # (n,)
    lap: Ints  # (n,), from 0
    xy: Floats  # (n, 2)
    label: DemoLabel
    log: ActionLog

    @classmethod
    def cut(
        cls, log: ActionLog, car: int, spans: Sequence[Span], source: Source, driver: str
    ) -> Self:
        """Plays the log, and keeps one car's ticks within the spans."""
        count = len(log.actions)
        kept = np.zeros(count, bool)
        for first, end in spans:
            kept[first:end] = True
        ticks = np.flatnonzero(kept)
        if not len(ticks):
            raise HotlapError("nothing has been recorded")

        states = np.empty((count + 1, log.label.setting.state_size), np.float32)
        xy = np.empty((count + 1, 2), np.float32)
        laps, crashes = np.empty((2, count + 1), np.int64)
        for world in log.play():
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
            tape=log.label,
        )
        return cls(
            states[ticks], log.actions[ticks, car], ticks, laps[ticks], xy[ticks], label, log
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
            ActionLog.read(archive, label.tape),
        )

    def without_mistakes(self) -> Self:
        """Less the run-up to each crash, and any standing still with no throttle."""
        kept = (self.s[:, SPEED] > 0) | (self.a[:, 1] > 0)
        if self.label.crashes:
            counts = [world.scores[self.label.car].crashes for world in self.log.play()]
            pieces = np.split(self.tick, np.flatnonzero(np.diff(self.tick) != 1) + 1)
            spans = [(int(piece[0]), int(piece[-1]) + 1) for piece in pieces]
            clean = without_run_ups(spans, np.flatnonzero(np.diff(counts)).tolist())
            kept &= np.isin(self.tick, [tick for span in clean for tick in range(*span)])
        rows = {name: getattr(self, name)[kept] for name in ("s", "a", "tick", "lap", "xy")}
        return replace(self, **rows)

    @property
    def stem(self) -> str:
        """The track's name, made fit for a file name on any system."""
        return re.sub(r"[^A-Za-z0-9_-]+", "-", self.label.tape.track).strip("-") or "track"

    def pack(self) -> bytes:
        rows = {"s": self.s, "a": self.a, "tick": self.tick, "lap": self.lap, "xy": self.xy}
        return pack_archive(KIND, VERSION, self.label, {**self.log.arrays, **rows})  # type: ignore[dict-item]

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
