"""The stages of `hotlap takeover`, each in a window or else unattended."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.setting import Setting
from hotlap.tracks.track import Track
from hotlap_cli.launch.match import Car, LocalMatch
from hotlap_cli.launch.window import drive_locally
from hotlap_cli.terminal.output import say
from hotlap_cli.terminal.picture_file import PictureFile
from hotlap_policies.cloning.dataset import Trajectory, load_dataset
from hotlap_policies.cloning.shadow import MAX_MEDIAN_GAP, ShadowReport, shadow
from hotlap_policies.cloning.takeover import LAPS, THROTTLE_CAPS, StageReport, drive_alone
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.network.model import Model
from hotlap_server.match.match import Conditions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLAYER = "player"
TITLES = {1: "shadow", 2: f"throttle capped at {THROTTLE_CAPS[2]}", 3: "full speed"}


@dataclass(frozen=True)
class Takeover:
    spec: DriverSpec
    model: Model
    setting: Setting
    track: Track
    budget: Budget
    seed: int
    trajectory: Trajectory | None  # to shadow, in place of a person; then no window opens
    record: Path
    drawing: PictureFile

    def run(self, stage: int) -> ShadowReport | StageReport:
        if stage == 1:
            return self._shadow(self.trajectory or self._persons_lap())
        cap = THROTTLE_CAPS[stage]
        if self.trajectory:
            driver = self.model.driver(self.spec.name)
            return drive_alone(driver, self.track, cap, self.seed, self.budget, self.setting)

        caption = f"Stage {stage} of 3, {TITLES[stage]}: it drives, and a key takes over"
        say(caption)
        match = self._match(LAPS, Car(self.spec, PLAYER, throttle_cap=cap))
        result, corrections = drive_locally(match, record=self.record, caption=caption)
        if result is None:
            raise HotlapError(
                f"the window closed during stage {stage}; resume with --stage {stage}"
            )
        return StageReport.judge(result.cars[-1], cap, [str(path) for path in corrections])

    def _match(self, laps: int, car: Car) -> LocalMatch:
        return LocalMatch(Conditions(self.track, self.setting, laps, self.seed), [car], self.budget)

    def _persons_lap(self) -> Trajectory:
        caption = "Stage 1 of 3, shadow: you drive a lap, and it only predicts"
        say(caption)
        result, demos = drive_locally(
            self._match(1, Car(person=PLAYER)), record=self.record, caption=caption
        )
        if result is None:
            raise HotlapError("the window closed during stage 1")
        if not demos:
            raise HotlapError("nothing was recorded, so there is nothing to shadow")
        return max(load_dataset(demos).trajectories, key=lambda trajectory: len(trajectory.states))

    def _shadow(self, trajectory: Trajectory) -> ShadowReport:
        summary, predicted, strange = shadow(self.model, trajectory, self.setting)

        def draw() -> "Figure":
            from hotlap_policies.cloning.pictures import shadow_picture  # noqa: PLC0415

            return shadow_picture(self.spec.name, trajectory, predicted, strange)

        self.drawing.save(draw)
        return summary


def describe(stage: int, outcome: ShadowReport | StageReport) -> str:
    if isinstance(outcome, StageReport):
        laps = " and ".join(f"{lap_s:.2f} s" for lap_s in outcome.laps_s) or "none"
        facts = [f"Laps: {laps}. Crashes: {outcome.crashes}."]
    else:
        share = outcome.strange_share
        facts = [
            f"Median steering gap: {outcome.median_gap:.3f} (at most {MAX_MEDIAN_GAP} passes).",
            f"Mean gap: {outcome.mean_gap:.3f}, against {outcome.never_steering_gap:.3f} "
            "for never steering.",
            "This model does not say what it was trained on."
            if share is None
            else f"Far from its training set: {share:.1%} of the states.",
        ]
    verdict = "passed" if outcome.passed else "failed"
    return "\n  ".join([f"Stage {stage}, {TITLES[stage]}: {verdict}", *facts, *outcome.faults])
