"""The training loop: minibatch descent on the loss, and the choice of the best weights."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Bools
from hotlap.errors import HotlapError
from hotlap.policy import Driver
from hotlap.setting import TICK_S
from hotlap_policies.cloning.dagger import corrections
from hotlap_policies.cloning.dataset import Dataset, same_track
from hotlap_policies.cloning.driving_test import DrivingTest, Faults
from hotlap_policies.cloning.loss import Batch, check_gradients, loss, random_batch
from hotlap_policies.cloning.novelty import examples_of
from hotlap_policies.cloning.reaction import answers, reactions
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.recovery import mirrored_recovery_rows, recovery_rows
from hotlap_policies.cloning.samples import Coding, Samples
from hotlap_policies.cloning.split import split
from hotlap_policies.evaluation.line import Likeness, Line
from hotlap_policies.network.adam import Adam
from hotlap_policies.network.backprop import Network
from hotlap_policies.network.coding import Mirror
from hotlap_policies.network.model import CAR_ACTIONS, Model

MAX_VALIDATION_ROWS = 20_000
ROUND_EPOCHS = 10  # after each round with a teacher
RECOVERY_ROWS = (10_000, 60_000)  # as many as the demos have, within these bounds
PACE_FACTORS = (0.6, 1.1)
MIN_GAIN = 0.005  # share by which the validation loss must fall for it to count


class Epoch(BaseModel):
    number: int
    round: int  # with the teacher; 0 is the demos alone
    training_loss: float  # on the demos' rows, without those for recovery
    validation_loss: float  # on the laps that were kept back
    other_track_loss: float | None  # on the track that was kept back
    failed_runs: int | None = None  # in its test drive, if it had one
    likeness: Likeness | None = None  # in that test drive
    is_best: bool = False  # so far


@dataclass(frozen=True)
class Best:
    model: Model
    epoch: int
    faults: Faults
    tie_break: float


class Trainer:
    """Take the epochs of `run` one by one. After any of them, `best` is the model to keep."""

    def __init__(
        self,
        data: Dataset,
        recipe: Recipe,
        driving_test: DrivingTest,
        teacher: Driver | None = None,
    ) -> None:
        self.data = data = data.clean
        self.recipe, self.driving_test, self.teacher = recipe, driving_test, teacher
        self.history: list[Epoch] = []
        self.best: Best | None = None
        self.rng = np.random.default_rng(recipe.seed)
        self.split = split(data, recipe.validation_share, self.rng, recipe.hold_out)
        lines = [line for line in driving_test.lines if line.is_known]
        lines = [line for line in lines if not same_track(self.split.other_track, line.track)]
        sides = [np.nanmean(line.offsets_m) / line.track.widths.mean() for line in lines]
        lowest_throttle = 0 if teacher else data.actions[:, 1].min()  # a teacher may brake
        self.coding = Coding.of(recipe, data.setting, lowest_throttle, float(np.mean(sides or 0)))
        self._recovery = self._recovery_samples(lines) if lines and recipe.recovery else None
        self._pace_factor = 1.0
        self.network = new_network(recipe, data.setting.state_size, self.rng)
        self._reactions = reactions(data, recipe.reaction_ms)
        self._answers = answers(data, self._reactions)
        self.validation = self._fixed_draw(self.split.laps)
        self._other = self._fixed_draw(self.split.other) if self.split.other_track else None
        self._states = data.states[self.split.training]
        self._actions = self._answers[self.split.training]
        self._trained_on = self._fixed_draw(self.split.training)
        self._round = 0

    @property
    def reaction_ms(self) -> dict[str, int]:
        return {name: round(1000 * TICK_S * ticks) for name, ticks in self._reactions.items()}

    @property
    def most_epochs(self) -> int:
        rounds = self.recipe.rounds if self.teacher else 0
        return self.recipe.epochs + rounds * min(self.recipe.epochs, ROUND_EPOCHS)

    def run(self) -> Iterator[Epoch]:
        yield from self._fit(self.recipe.epochs)
        while self.teacher and self._round < self.recipe.rounds:
            self._round += 1
            pupil, test = self._model(self.network).driver("clone"), self.driving_test
            states, actions = corrections(
                pupil, self.teacher, test.home, test.budget, self.data.setting, self.rng
            )
            self._states = np.vstack([self._states, states])
            self._actions = np.vstack([self._actions, actions])
            yield from self._fit(min(self.recipe.epochs, ROUND_EPOCHS))

    def run_saving(self, out: Path) -> Iterator[Epoch]:
        """As `run`, but however it ends, `out` holds the best model so far."""
        try:
            for epoch in self.run():
                if epoch.is_best and self.best:
                    self.best.model.save(out)
                yield epoch
        except KeyboardInterrupt:
            if self.best:  # it may have come in the middle of saving
                self.best.model.save(out)
            raise

    def descent(self) -> Callable[[Batch], None]:
        """What takes a step down the loss of a batch. `examples/` has the same in PyTorch."""
        network = self.network
        adam = Adam(network.parameters, self.recipe.learning_rate, self.recipe.clip)

        def step(batch: Batch) -> None:
            _, output_gradient = loss(network, batch)
            adam.step(network.backward(output_gradient))

        return step

    def _fit(self, epochs: int) -> Iterator[Epoch]:
        recipe = self.recipe
        samples = Samples(self._states, self._actions, self.coding, recipe)
        step, lowest, gained_at = self.descent(), math.inf, 0
        for count in range(1, epochs + 1):
            epoch, settled = self._epoch(self._draw(samples), step)
            held_out = epoch.validation_loss + (epoch.other_track_loss or 0.0)
            if held_out < lowest * (1 - MIN_GAIN):
                lowest, gained_at = held_out, count
            last = count == epochs or count - gained_at >= recipe.patience
            if last or epoch.number == 1 or count % recipe.drive_every == 0:
                before = self.best
                # The demos cannot judge what a teacher has added, so there the later weights win.
                self._test_drive(settled, epoch, -epoch.number if self._round else held_out)
                if before and self.best and self.best.faults < before.faults:
                    gained_at = count
            self.history.append(epoch)
            yield epoch
            if count - gained_at >= recipe.patience:
                return

    def _epoch(self, rows: Batch, step: Callable[[Batch], None]) -> tuple[Epoch, Network]:
        """One pass. Also gives the mean of its weights, which is free of each step's jitter."""
        network, size = self.network, self.recipe.batch_for(len(self._states))
        firsts = range(0, len(rows.inputs), size)
        total_parameters = np.zeros(len(network.parameters))
        for first in firsts:
            step(rows.take(slice(first, first + size)))
            total_parameters += network.parameters
        if not np.isfinite(total_parameters).all():
            raise HotlapError("training diverged: check the demos' units, or lower --learning-rate")

        settled = network.copy()
        settled.parameters[:] = total_parameters / len(firsts)
        epoch = Epoch(
            number=len(self.history) + 1,
            round=self._round,
            training_loss=loss(settled, self._trained_on)[0],
            validation_loss=loss(settled, self.validation)[0],
            other_track_loss=loss(settled, self._other)[0] if self._other else None,
        )
        return epoch, settled

    def _test_drive(self, network: Network, epoch: Epoch, tie_break: float) -> None:
        """Driving decides. Only between weights that drive equally well does the loss."""
        model = self._model(network)
        faults, epoch.likeness = self.driving_test.judge(model)
        faults = faults._replace(off_pace=faults.off_pace and self.recipe.match_pace)
        if epoch.likeness and self.recipe.match_pace:
            # It has no reaction time and does not weave, so the same pedals make it quicker.
            self._pace_factor = float(
                np.clip(self._pace_factor * epoch.likeness.pace, *PACE_FACTORS)
            )
        epoch.failed_runs = faults.failures + faults.failures_elsewhere
        if self.best is None or (faults, tie_break) < (self.best.faults, self.best.tie_break):
            self.best, epoch.is_best = Best(model, epoch.number, faults, tie_break), True

    def _model(self, network: Network) -> Model:
        taught = f", and taught by {self.teacher.name}" if self.teacher and self._round else ""
        coding = self.coding.at_pace(self._pace_factor)
        return Model(
            network,
            coding.inputs,
            coding.actions,
            self.data.setting,
            self.coding.mirror,
            self.recipe.smoothing,
            f"cloned from {self.data.summary}{taught}",
            examples_of(self._states),
        )

    def _draw(self, samples: Samples) -> Batch:
        """An epoch's rows."""
        rows = samples.draw(self.rng)
        if self._recovery is not None:
            places = np.flatnonzero(self.rng.random(len(rows.inputs)) < self.recipe.recovery)
            for ours, theirs in zip(rows, self._recovery.draw(self.rng, len(places)), strict=True):
                ours[places] = theirs
        return rows

    def _recovery_samples(self, lines: list[Line]) -> Samples | None:
        setting, count = self.data.setting, int(np.clip(len(self.data.states), *RECOVERY_ROWS))
        parts = [recovery_rows(lines, count, setting, self.rng)]
        if self.recipe.mirror and not self.coding.mirror and (mirror := Mirror.of_car(setting)):
            parts.append(mirrored_recovery_rows(lines, count, setting, mirror, self.rng))
        states, actions = map(np.concatenate, zip(*parts, strict=True))
        evenly = self.recipe.model_copy(update={"bucket_edges": ()})
        return Samples(states, actions, self.coding, evenly) if len(states) else None

    def _fixed_draw(self, rows: Bools) -> Batch:
        """Drawn as the training rows are, so that the two losses can be compared, but only once."""
        samples = Samples(self.data.states[rows], self._answers[rows], self.coding, self.recipe)
        return samples.draw(self.rng, min(len(samples.rows.inputs), MAX_VALIDATION_ROWS))


def gradient_gaps(recipe: Recipe, state_size: int) -> dict[str, float]:
    """How far backpropagation is from central differences, in a new network of this recipe."""
    rng = np.random.default_rng(recipe.seed)
    network = new_network(recipe, state_size, rng)
    return check_gradients(network, random_batch(network, recipe.steer_weight, rng))


def new_network(recipe: Recipe, state_size: int, rng: np.random.Generator) -> Network:
    return Network((state_size, *recipe.hidden, CAR_ACTIONS), recipe.activation).initialise(rng)
