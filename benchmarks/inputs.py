"""What a benchmark is given: the circuits, their reference laps, and a scratch folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from hotlap.errors import HotlapError
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import expand_folders, load_tracks
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.ideal import reference_lap_s
from hotlap_policies.racing_line import segment_times

GENERATED = 13


@dataclass(frozen=True)
class Inputs:
    circuits: Path | None
    racing_lines: Path | None
    scratch: Path
    rival: Path | None = None

    @cached_property
    def specs(self) -> list[str]:
        if self.circuits:
            return expand_folders([str(self.circuits)])
        return [f"random:{seed}" for seed in range(101, 101 + GENERATED)]

    @cached_property
    def tracks(self) -> list[Track]:
        return load_tracks(self.specs)

    @property
    def track_options(self) -> list[str]:
        return [f"--track={spec}" for spec in self.specs]

    @property
    def longest(self) -> str:
        return self.specs[int(np.argmax([track.length_m for track in self.tracks]))]

    def serve(self, *drivers: str, garage: bool = False) -> list[object]:
        """The command for a server that races only when it is asked to."""
        config = self.scratch / "hotlap.toml"
        config.write_text(f"always_on = false\ngarage = {str(garage).lower()}")
        return ["serve", *drivers, "--config", config, "--port", 0]

    @cached_property
    def references_s(self) -> np.ndarray:
        """A flying lap at the grip's limit: along the given racing line, or else along our own."""
        car = DEFAULT_SETTING.car
        if self.racing_lines is None:
            return np.array([reference_lap_s(track, car) for track in self.tracks])
        files = [self.racing_lines / f"{track.name}.csv" for track in self.tracks]
        try:
            lines = [np.loadtxt(file, delimiter=",", encoding="utf-8-sig") for file in files]
        except (OSError, ValueError) as error:
            raise HotlapError(f"cannot read a racing line: {error}") from error
        return np.array([segment_times(line, car).sum() for line in lines])
