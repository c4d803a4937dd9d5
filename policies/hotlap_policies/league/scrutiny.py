"""Tries each entry before a league: can it race, do its answers repeat, and is it a copy?"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.policy import Driver
from hotlap.race.local_cars import LocalCars
from hotlap.setting import Setting
from hotlap.wire.policy.probe import made_up_state
from hotlap_policies.drivers import load_driver
from hotlap_policies.league.entries import Competitor
from hotlap_policies.league.heat import Isolate, seat

STATES = 32
SAME = 1e-4  # an export to ONNX changes the last bits
SHIPPED = ("rules", "mlp", "td3")


class Tried(NamedTuple):
    competitor: Competitor
    answers: Floats | None  # to the same states as everyone's; None if they do not repeat


def try_entry(competitor: Competitor, setting: Setting, isolate: Isolate) -> Tried:
    """What goes wrong with its first answer becomes its `problem`."""
    with contextlib.ExitStack() as stack:
        try:
            driver = seat(stack, competitor, setting, isolate)
            car = LocalCars([driver], [DEFAULT_BUDGET])
            if car.ask(0, [0], made_up_state(setting, 1))[0].plans is None:
                raise HotlapError("its action is not finite")
        except HotlapError as error:
            folder = str(competitor.driver.file.parent) if competitor.driver.file else ""
            problem = str(error).replace(folder, ".") if len(folder) > 1 else str(error)
            return Tried(replace(competitor, problem=problem), None)
        try:
            first, again = _answers(driver, setting), _answers(driver, setting)
        except HotlapError:  # its heats will tell
            return Tried(competitor, None)
    if np.allclose(first, again, 0, SAME, equal_nan=True):
        return Tried(competitor, first)
    return Tried(replace(competitor, notes=("its answers do not repeat",)), None)


def flag_copies(tried: Sequence[Tried], setting: Setting) -> tuple[Competitor, ...]:
    shipped = {}
    for name in SHIPPED:
        with contextlib.suppress(HotlapError):  # it was made for another setting
            shipped[name] = _answers(load_driver(name, setting), setting)
    unknown = np.full((STATES, 2), np.nan, np.float32)
    answers = np.array([unknown if one.answers is None else one.answers for one in tried])
    identities = np.array([one.competitor.identity for one in tried])
    flagged = []
    for at, (entry, _) in enumerate(tried):
        notes = list(entry.notes)
        if entry.driver.file is not None or entry.driver.kind == "remote":
            notes += [
                f"it answers as the shipped {name} does"
                for name, theirs in shipped.items()
                if np.abs(theirs - answers[at]).max() <= SAME
            ]
        alike = np.abs(answers - answers[at]).max(axis=(1, 2)) <= SAME
        for verb, same in (
            ("is identical to", identities == identities[at]),
            ("answers as", alike),
        ):
            if others := [
                tried[n].competitor.name for n in np.flatnonzero(same).tolist() if n != at
            ]:
                more = f" and {len(others) - 2} more" * (len(others) > 2)
                notes.append(f"it {verb} {', '.join(others[:2])}{more}")
                break
        flagged.append(replace(entry, notes=tuple(notes)))
    return tuple(flagged)


def _answers(driver: Driver, setting: Setting) -> Floats:
    """Those of a new car."""
    car = LocalCars([driver], [DEFAULT_BUDGET])
    states = np.random.default_rng(0).uniform(0.1, 0.8, (STATES, 1, setting.state_size))
    verdicts = [car.ask(0, [0], state.astype(np.float32))[0] for state in states]
    return np.array([[np.nan] * 2 if v.plans is None else v.plans[0, 0] for v in verdicts], "f4")
