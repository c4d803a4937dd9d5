"""Starting from another model's driving, whatever the shape of its network."""

from dataclasses import astuple

import numpy as np

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap_policies.network.adam import Adam
from hotlap_policies.network.model import Model
from hotlap_policies.td3.agent import blurred
from hotlap_policies.td3.training import Trainer

WARM_UPS = 10  # the teacher drives for this many times the recipe's warm-up
FITTING_STEPS = 2000
FITTING_RATE = 3e-3
SETTLING_UPDATES = 1500
MAX_LABEL = 0.97  # tanh never reaches 1, and chasing it would saturate the actor


def start_from(trainer: Trainer, teacher: Model, name: str) -> None:
    """The actor learns to act as the teacher does, and then the critics learn what that is worth.

    Without the second part, the first updates would follow random critics and undo the first.
    """
    task, agent, recipe = trainer.task, trainer.agent, trainer.job.recipe
    _require_fit(trainer, teacher, name)
    trainer.stats.baseline = task.evaluate(teacher)

    observations, labels = [], []
    for _ in range(-(-WARM_UPS * recipe.warm_up // recipe.envs) + recipe.n_step):
        actions = teacher.act(task.states, task.spec.step_ticks)
        observations.append(task.observations)
        labels.append(task.spec.actions.encode(actions, task.states))
        trainer.collect(blurred(labels[-1], recipe.noise, trainer.rng))

    if _is_alike(trainer.model(), teacher):
        agent.actor.network.parameters[: len(teacher.network.parameters)] = (
            teacher.network.parameters
        )
    else:
        _fit(trainer, np.concatenate(observations), np.concatenate(labels))
    for follower in (agent.targets[0], trainer.average.network):
        follower.parameters[:] = agent.actor.network.parameters
    for _ in range(SETTLING_UPDATES):
        trainer.learn(train_actor=False)
    trainer.evaluate()


def _require_fit(trainer: Trainer, teacher: Model, name: str) -> None:
    spec = trainer.task.spec
    if (teacher.state_size, teacher.action_size) != (spec.state_size, spec.action_size):
        raise HotlapError(
            f"{name} maps {teacher.state_size} numbers to {teacher.action_size}, but "
            f"{trainer.job.env} needs {spec.state_size} to {spec.action_size}"
        )
    if spec.setting and teacher.setting:
        spec.setting.require(teacher.setting, name)


def _is_alike(ours: Model, theirs: Model) -> bool:
    """Whether the same weights would mean the same in both."""

    def form(model: Model) -> tuple[object, ...]:
        network, actions = model.network, model.actions
        codings = *astuple(model.inputs), actions.centre, actions.span, actions.direct
        shape = network.sizes, network.activation, network.output, model.mirror is None
        return *shape, model.steer_smoothing, [array.tolist() for array in codings]

    return form(ours) == form(theirs)


def _fit(trainer: Trainer, observations: Floats, labels: Floats) -> None:
    usable = np.flatnonzero(np.isfinite(observations).all(axis=1))
    labels = labels.clip(-MAX_LABEL, MAX_LABEL)
    actor, batch = trainer.agent.actor, trainer.job.recipe.batch
    optimiser = Adam(actor.network.parameters)
    for step in range(FITTING_STEPS):
        rows = trainer.rng.choice(usable, batch)
        errors = actor.forward(observations[rows]) - labels[rows]
        optimiser.learning_rate = FITTING_RATE * (1 - step / FITTING_STEPS)
        optimiser.step(actor.backward(2 / batch * errors))
