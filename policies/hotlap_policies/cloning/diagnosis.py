"""The report on a training run: whether the clone can drive and, if not, the likely causes."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import BaseModel

from hotlap.setting import SPEED, STEERING
from hotlap.tracks.catalog import SHIPPED, load_track
from hotlap_policies.cloning.dataset import SteeringMix
from hotlap_policies.cloning.training import Best, Epoch, Trainer
from hotlap_policies.drivers.keyboard import RELEASED
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.marks import MAX_LAP_RATIO, MAX_LATERAL, MarkedReport
from hotlap_policies.evaluation.runs import Runs, Trial
from hotlap_policies.network.backprop import Array, Network

ENOUGH_S = 180
MANY_DEAD = 0.5  # share of a layer
OVERFIT_RATIO = 1.5  # validation loss over training loss
LEAST_EXPLAINED = 0.15  # share of the steering's variance
COPYCAT_RATIO = 2.0  # sway of the previous steering over that of all else
MANY_CRASHES_PER_MINUTE = 2.0
IDLE_SHARE = 0.03  # of the rows, standing still with no throttle


class Layer(BaseModel):
    """One layer's outputs over the validation rows."""

    units: int
    mean: float
    spread: float  # standard deviation
    dead: int | None  # hidden units that no row switches on


class TrainingReport(BaseModel):
    can_drive: bool  # it meets the marks on all of `tracks`
    faults: list[str]
    causes: list[str]  # the likely ones, each with its cure; empty if it can drive
    tracks: list[MarkedReport]
    unseen: MarkedReport | None  # a shipped track that had no part in training or in the choice
    demos: str  # such as "300 s of scripted demos"
    rows: int
    sources: list[str]
    steering: SteeringMix
    reaction_ms: dict[str, int]  # by driver
    validation_by: str
    held_out_track: str | None
    throttle_range: tuple[float, float]
    layers: list[Layer]
    best_epoch: int
    epochs: list[Epoch]
    model_sha256: str


def examine(trainer: Trainer) -> tuple[TrainingReport, list[Runs]]:
    """Drives whole laps as `hotlap eval` would, from starts that the test drives did not use."""
    best = trainer.best
    assert best is not None, "the trainer has not run"
    data, home, model = trainer.data, trainer.driving_test.home, best.model
    known = {track.name.split("-")[0] for track in home}  # a mirrored track is no new one
    unseen = [load_track(name) for name in SHIPPED if name not in known][-1:]
    trial = Trial(budget=trainer.driving_test.budget, setting=data.setting)
    runs = evaluate(model.driver("clone"), home + unseen, trial)
    reports = [trainer.driving_test.data.mark(one) for one in runs]
    own = reports[: len(home)]
    layers = layer_statistics(model.network, trainer.validation.inputs)
    can_drive = all(one.marks.passed for one in own)
    other = trainer.split.other_track
    summary = TrainingReport(
        can_drive=can_drive,
        faults=list(_faults(own)),
        causes=[] if can_drive else _causes(trainer, best, own, layers),
        tracks=own,
        unseen=reports[-1] if unseen else None,
        demos=data.summary,
        rows=len(data.states),
        sources=data.sources,
        steering=SteeringMix.of(data.actions),
        reaction_ms=trainer.reaction_ms,
        validation_by=trainer.split.by,
        held_out_track=other.name if other else None,
        throttle_range=(round(float(model.actions.low[1]), 6), float(model.actions.high[1])),
        layers=layers,
        best_epoch=best.epoch,
        epochs=trainer.history,
        model_sha256=model.sha256,
    )
    return summary, runs


def layer_statistics(network: Network, inputs: Array) -> list[Layer]:
    network.forward(inputs)
    *hidden, last = network.activations[1:]
    dead: list[int | None] = [int((y.max(axis=0) <= 0).sum()) for y in hidden]
    return [
        Layer(units=y.shape[1], mean=y.mean(), spread=y.std(), dead=count)
        for y, count in zip([*hidden, last], [*dead, None], strict=True)
    ]


def _faults(reports: Sequence[MarkedReport]) -> Iterator[str]:
    for one in reports:
        if not one.marks.finishes:
            yield (
                f"On {one.name} it finishes {one.finished} of {one.starts} starts: "
                f"{one.crashed} crash and {one.stalled} stall."
            )
        if not one.marks.stays_central:
            yield (
                f"On {one.name} it runs {one.lateral:.0%} of the width off the middle; "
                f"the mark is under {MAX_LATERAL:.0%}."
            )
        if one.lap_ratio and not one.marks.keeps_pace:
            yield (
                f"On {one.name} its lap takes {one.lap_ratio:.2f} times the demos'; "
                f"the mark is {MAX_LAP_RATIO}."
            )


def _causes(
    trainer: Trainer, best: Best, reports: Sequence[MarkedReport], layers: Sequence[Layer]
) -> list[str]:
    causes = [*_in_the_demos(trainer, best, reports), *_in_the_network(trainer, best, layers)]
    return causes or [
        "The demos and the network look sound, so it probably strays to where no demo goes. "
        "Record corrections with `hotlap takeover`, or train with --teacher rules."
    ]


def _in_the_demos(trainer: Trainer, best: Best, reports: Sequence[MarkedReport]) -> Iterator[str]:
    data, other = trainer.data, trainer.split.other_track
    throttle, floor = data.actions[:, 1], float(best.model.actions.low[1])
    if data.seconds < ENOUGH_S:
        yield f"{data.seconds:.0f} s of demos is little. Record about five minutes."
    if thin := SteeringMix.of(data.actions).warning:
        yield thin
    if throttle.min() < floor - 1e-6:
        yield f"The demos brake, but its throttle cannot go under {floor:g}. Drop --min-throttle."
    elif throttle.min() >= np.float32(RELEASED) and any(one.crashed for one in reports):
        yield "The demos never brake, so nor can the clone. Record laps that brake for corners."
    idle = ((data.states[:, SPEED] < 0.01) & (throttle == 0)).mean()
    if idle > IDLE_SHARE and any(one.stalled for one in reports):
        yield f"{idle:.0%} of the rows stand still, so it learned to wait. Record while moving."
    crashes = sum(
        trajectory.demo.label.crashes for trajectory in data.trajectories if trajectory.demo
    )
    if crashes > MANY_CRASHES_PER_MINUTE * data.seconds / 60:
        yield f"The demos lead into {crashes} crashes. Drive slower, and discard your mistakes."
    shown = {track.name for track in data.tracks}
    for name in (one.name for one in reports if not one.marks.passed):
        if other and name == other.name:
            yield f"{name} was kept back for validation. Train on it too, with --hold-out none."
        elif shown and name not in shown:
            yield f"No demo is of {name}. Record one there."
    if not shown:
        yield "Plain files do not say where they were driven. Name their track with --track."


def _in_the_network(trainer: Trainer, best: Best, layers: Sequence[Layer]) -> Iterator[str]:
    network, (inputs, labels, _) = best.model.network, trainer.validation
    steer = network.forward(inputs)[:, 0]
    if ((steer - labels[:, 0]) ** 2).mean() > (1 - LEAST_EXPLAINED) * labels[:, 0].var():
        yield (
            "It predicts the steering hardly better than a constant would. Check that each action "
            "belongs to its state, and that the driver was consistent."
        )
    swapped = inputs.copy()
    swapped[:, STEERING] = inputs[::-1, STEERING]
    outputs = network.forward(swapped)[:, 0]
    # Row i of `swapped` shares all but its previous steering with row i, and only that with -i.
    if np.abs(outputs - steer).mean() > COPYCAT_RATIO * np.abs(outputs - steer[::-1]).mean():
        yield "It copies its previous steering, and hardly looks at the rays. Raise --scramble."
    epoch = next((one for one in trainer.history if one.number == best.epoch), None)
    if epoch and epoch.validation_loss > OVERFIT_RATIO * epoch.training_loss:
        yield "It does far worse on laps that it has not seen. Record more, or shrink --hidden."
    for number, layer in enumerate(layers, 1):
        if (layer.dead or 0) > MANY_DEAD * layer.units:
            yield (
                f"{layer.dead} of layer {number}'s {layer.units} units are dead. "
                "Lower --learning-rate, or use --activation leaky_relu."
            )
