"""The training loop: act, remember, update, and now and then evaluate."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap_policies.network.model import Model
from hotlap_policies.td3.agent import Agent
from hotlap_policies.td3.box_task import BoxTask
from hotlap_policies.td3.buffer import Batch, ReplayBuffer, Returns
from hotlap_policies.td3.failures import Failures
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.networks import Actor, new_network
from hotlap_policies.td3.racing_task import RacingTask
from hotlap_policies.td3.recent import Recent, Scorer
from hotlap_policies.td3.recipe import RacingRecipe
from hotlap_policies.td3.shaping import shaped
from hotlap_policies.td3.task import Evaluation, OutOfTime, Task, Work, idle

FULL_RATE_SHARE = 0.3  # of the run passes before the learning rate starts to fall
EVALUATION_SHARE = 0.1  # the most of a limit in seconds that evaluations take
RIVALS = 20  # times in a run that its task meets the learner anew
LOSS_MEMORY = 0.99
FAILURE_ROWS = 60_000


class Point(Evaluation):
    """An evaluation, and when it was made."""

    steps: int
    updates: int
    seconds: float
    critic_loss: float


class TrainingStats(BaseModel):
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0  # of training and evaluating
    evaluating_s: float = 0.0
    dropped: int = 0  # transitions that were not finite
    critic_loss: float = 0.0  # a running mean
    recent: Recent = Recent()
    calm: bool = False  # the recent episodes have once been good enough to explore less
    points: list[Point] = []
    ranked_from: int = 0  # earlier points are of other episodes, and so cannot be compared
    baseline: Evaluation | None = None  # of the model that it started from

    @property
    def best(self) -> Point | None:
        return max(
            reversed(self.points[self.ranked_from :]), key=lambda point: point.mean, default=None
        )

    @property
    def improved(self) -> bool | None:
        """On the model that it started from, if there was one."""
        if self.baseline is None or self.best is None:
            return None
        return self.best.mean > self.baseline.mean


def make_task(job: Job) -> Task:
    if isinstance(job.recipe, RacingRecipe):
        return RacingTask(job, job.recipe)
    return BoxTask(job.env, job.recipe)


class Trainer:
    """It touches no files. With a limit in steps alone, a seed always gives the same model."""

    def __init__(self, job: Job, task: Task) -> None:
        self.job, self.task = job, task
        recipe, spec = job.recipe, task.spec
        self.rng = np.random.default_rng(job.seed)
        observed = spec.state_size + spec.hints
        scales = spec.action_size if recipe.learn_scale else 0
        actor = new_network((spec.state_size, *recipe.actor, spec.action_size), self.rng, scales)
        sizes = (observed + spec.action_size, *recipe.critic, 1)
        critics = [new_network(sizes, self.rng) for _ in range(2)]
        self.agent = Agent(Actor(actor, spec.state_mirror), critics, recipe)
        self.average = Actor(actor.copy(), spec.state_mirror)
        self.buffer = ReplayBuffer(recipe.buffer, observed, spec.action_size)
        self.failures = ReplayBuffer(FAILURE_ROWS, observed, spec.action_size)
        self.stats = TrainingStats()
        self.best: Model | None = None
        self._evaluation_s = 0.0  # what the last one took
        self.restart_episodes()

    def restart_episodes(self) -> None:
        self.task.meet(self.model())
        self.task.reset(self.rng)
        self._returns = Returns(self.job.recipe.n_step, self.job.recipe.discount)
        self._scorer = Scorer(self.job.recipe.envs)
        self._watch = Failures(self.failures, self.job.recipe.failure_steps)

    @property
    def progress(self) -> float:
        """The share of the run that is done."""
        job, stats = self.job, self.stats
        shares = stats.steps / (job.steps or math.inf), stats.seconds / (job.seconds or math.inf)
        return min(max(shares), 1.0)

    def run(self) -> Iterator[Point | None]:
        """Trains to the job's limit. Pauses after each step, with the evaluation if it made one."""
        evaluations = self.job.recipe.evaluations
        began = time.perf_counter() - self.stats.seconds
        done = int(self.progress * evaluations)
        while done < evaluations:
            met = int(self.progress * RIVALS)
            self._step()
            self.stats.seconds = time.perf_counter() - began
            if int(self.progress * RIVALS) > met:
                self.task.meet(self.model())
            due = int(self.progress * evaluations)
            yield self._evaluate_in_time() if due > done else None
            done = due

    def collect(self, outputs: Floats, meanwhile: Work = idle) -> None:
        """Takes a step in every environment, and remembers it."""
        before = self.task.observations
        result = self.task.step(outputs, meanwhile)
        self._scorer.note(result, self.stats.recent)
        result = shaped(result, outputs, self.job.recipe, self.progress)
        batch = self._returns.push(before, outputs, *result)
        self.stats.steps += len(outputs)
        if batch is None:
            return
        if mirror := self.task.spec.mirror:
            states, next_states = mirror.states(batch.states), mirror.states(batch.next_states)
            actions = mirror.outputs(batch.actions)
            batch = batch.joined(
                Batch(states, actions, batch.rewards, batch.discounts, next_states)
            )
        self.stats.dropped += self.buffer.add(batch)
        if self.job.recipe.failure_share:
            self._watch.note(batch)

    def draw(self) -> Batch:
        recipe = self.job.recipe
        # While there are few failures, each is drawn about once in a batch at most.
        failed = min(int(recipe.failure_share * recipe.batch), len(self.failures))
        batch = self.buffer.sample(self.rng, recipe.batch - failed, recipe.tier_weights)
        return batch.joined(self.failures.sample(self.rng, failed)) if failed else batch

    def learn(self, *, train_actor: bool = True) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            loss = self.agent.update(self.draw(), self.rng, train_actor=train_actor)
        if not math.isfinite(loss):
            raise HotlapError(
                f"the critics diverged at update {self.agent.updates:,}; "
                "lower learning_rate, or scale the environment's states and rewards down"
            )
        self.stats.critic_loss += (1 - LOSS_MEMORY) * (loss - self.stats.critic_loss)
        # Each update jolts the actor, and its mean drives better than it does at any one moment.
        span = min(self.job.recipe.averaging, 1 + self.agent.updates // 10)
        mean = self.average.network.parameters
        mean += (self.agent.actor.network.parameters - mean) / span

    def evaluate(self, model: Model | None = None, deadline: float = math.inf) -> Point:
        """Judges the present actor, or else `model`, and keeps it as `best` if none was better."""
        model, stats = model or self.model(), self.stats
        point = Point(
            **self.task.evaluate(model, deadline).model_dump(),
            steps=stats.steps,
            updates=self.agent.updates,
            seconds=stats.seconds,
            critic_loss=stats.critic_loss,
        )
        stats.points.append(point)
        if stats.best is point:
            self.best = model
        return point

    def model(self) -> Model:
        spec, job = self.task.spec, self.job
        return Model(
            self.average.with_tanh(),
            spec.inputs,
            replace(spec.actions, span=np.asarray(spec.actions.span * self.average.scale, "f4")),
            spec.setting,
            spec.state_mirror,
            action_repeat=spec.action_repeat,
            note=f"TD3 on {job.env}, seed {job.seed}: {self.stats.steps} steps, "
            f"{self.agent.updates} updates, {job.recipe.model_dump_json()}",
        )

    def _evaluate_in_time(self) -> Point | None:
        """One that would overrun the evaluations' share is left out, or given up half-way.

        The last comes after the limit, and takes as long as it needs.
        """
        stats, began, left_s = self.stats, time.perf_counter(), math.inf
        if self.job.seconds and self.progress < 1:
            if stats.evaluating_s + self._evaluation_s > EVALUATION_SHARE * stats.seconds:
                return None
            left_s = EVALUATION_SHARE * self.job.seconds - stats.evaluating_s
        try:
            return self.evaluate(deadline=began + left_s)
        except OutOfTime:
            return None
        finally:
            self._evaluation_s = time.perf_counter() - began
            stats.evaluating_s += self._evaluation_s

    def _step(self) -> None:
        recipe = self.job.recipe
        # A run that was resumed without its buffer fills one again, but not by acting at random.
        warming = self.buffer.added < recipe.warm_up * (2 if self.task.spec.mirror else 1)
        outputs = self._explore(1 if warming and not self.agent.updates else recipe.random_share)
        self.collect(outputs, idle if warming else self._update)

    def _update(self) -> None:
        recipe = self.job.recipe
        late = max(self.progress - FULL_RATE_SHARE, 0) / (1 - FULL_RATE_SHARE)
        for optimiser in self.agent.optimisers:
            optimiser.learning_rate = recipe.learning_rate * _fading(recipe.final_rate_share, late)
        for _ in range(recipe.updates):
            self.learn()

    def _explore(self, random_share: float) -> Floats:
        recipe, stats = self.job.recipe, self.stats
        noise = recipe.noise * _fading(recipe.final_noise_share, self.progress)
        if recipe.calm_above is not None:
            stats.calm = stats.calm or stats.recent.average_above(recipe.calm_above)
        if stats.calm:
            noise = min(noise, recipe.calm_noise)
        noises = np.linspace(noise, noise * recipe.quietest_share, recipe.envs, dtype=np.float32)
        outputs = self.agent.explore(self.task.observations, noises[:, None], self.rng)
        if random_share:
            rows = self.rng.random(len(outputs)) < random_share
            outputs[rows] = self.rng.uniform(-1, 1, outputs[rows].shape)
        return outputs


def _fading(final_share: float, progress: float) -> float:
    return 1 + (final_share - 1) * progress
