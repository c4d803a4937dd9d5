"""The planner as a policy: who has the wheel, its own line or the driver that it falls back on."""

from dataclasses import dataclass

import numpy as np

from hotlap.arrays import Floats
from hotlap.latency.budget import Budget
from hotlap.physics.layout import Records
from hotlap.physics.simulator import ray_directions
from hotlap.policy import Driver, Policy
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.setting import DEFAULT_SETTING, TICK_RATE, Setting
from hotlap.tracks.catalog import load_track
from hotlap_policies.planner.following import LOOK_AHEAD_TICKS, follow, hold
from hotlap_policies.planner.mapping import Map, Survey, place_hits
from hotlap_policies.planner.matching import Search, match
from hotlap_policies.planner.odometry import NEXT, NOW, Odometer
from hotlap_policies.planner.planning import Planning

MS_A_STEP = 5.0  # of the budget, for each step of planning on a turn
MAX_STEPS = 16
DISAGREEING, DISAGREEMENT_MEMORY = 0.45, 0.8  # share of recent hits that are off the map's walls
SEARCH_TICKS = 30 * TICK_RATE
CLOSE_S, CLOSE_M = 0.3, 3.0  # a car within this is in the way
YIELD_TICKS = TICK_RATE // 2
SPARE_TICKS = 2
KEPT_SHARE = 0.8  # a line that had the wheel for this much of a lap is not planned again
CRASH_SHARE = 0.6  # a wall leaves less than this of the speed
MAX_CAUTION = 2  # after one more crash on its line, it leaves the race to the fallback


def planner_driver(fallback: Driver) -> Driver:
    """Its code is compiled by the time it is returned, so that no turn waits for that."""
    setting = fallback.setting or DEFAULT_SETTING
    driver = Driver(fallback.name, lambda: Planner(fallback.start(), setting), setting=setting)
    entries = (Entry(name=driver.name, budget_ms=50),)
    run_offline(RacePlan(load_track("oval"), entries, laps=2, setting=setting), [driver])
    return driver


@dataclass
class Route:
    """A line, the map that it was planned on, and the node of it that the car has last passed."""

    lap: Map
    line: Records
    node: int
    disagreement: float = 0.0


class Planner:
    """The policy of one car in one race."""

    def __init__(self, fallback: Policy, setting: Setting) -> None:
        self._fallback, self._setting = fallback, setting
        self._rays = ray_directions(setting)
        self._hits, self._fits = (np.zeros((self._rays.shape[1], size)) for size in (2, 3))
        self._odometer: Odometer | None = None
        self._survey = Survey(len(self._hits))
        self._planning: Planning | None = None
        self._search: Search | None = None
        self._search_until = self._yield_until = self._followed_ticks = self._caution = 0
        self.route: Route | None = None
        self.has_wheel = False

    def __call__(self, states: Floats, budget: Budget) -> Floats:
        odometer = self._odometer = self._odometer or Odometer(self._setting, budget)
        states = np.array(states, np.float32)  # a read-only array would be compiled for anew
        state, cars = states[0], odometer.cars
        speed = float(cars[NOW]["speed"])
        if not odometer.advance(state):
            self._jolted(odometer, crashed=cars[NOW]["speed"] < CRASH_SHARE * speed)
        place_hits(cars, self._rays, self._setting.sensors.ray_range_m, state, self._hits)
        if self.route:
            self._check(self.route, odometer)
        elif not self._planning:
            self._search = None
        if not self._search:
            self._map(odometer)
        if self._planning:
            self._plan(self._planning, cars, budget)

        self.has_wheel = self._answer(odometer, states, budget)
        self._followed_ticks += self.has_wheel * budget.turn_ticks
        return odometer.marked_answer()[None]

    def _jolted(self, odometer: Odometer, *, crashed: bool) -> None:
        """What was mapped so far no longer joins up with what follows."""
        self._survey.restart()
        self._followed_ticks = 0
        if crashed and self.has_wheel and self.route:
            self._caution += 1
            self._start_planning(self.route.lap)
            self.route = None
        if self._search:
            self._search.jolt()
        elif self.route or self._planning:
            self._search, self._search_until = Search(odometer.cars), odometer.ticks + SEARCH_TICKS

    def _check(self, route: Route, odometer: Odometer) -> None:
        cars = odometer.cars
        route.node, on, off, obstacle_m = match(
            route.lap, route.line, route.node, cars, self._hits, self._fits
        )
        if obstacle_m < CLOSE_M + CLOSE_S * cars[NOW]["speed"]:
            self._yield_until = odometer.ticks + YIELD_TICKS
        route.disagreement += (1 - DISAGREEMENT_MEMORY) * (
            off / max(on + off, 1) - route.disagreement
        )
        if self._search:
            self._search.correct(cars, self._hits, self._fits)
            if self._search.is_found:
                self._search = None
            elif odometer.ticks > self._search_until:
                self.route = self._search = None

    def _map(self, odometer: Odometer) -> None:
        lap = self._survey.add(odometer.cars, self._hits, odometer.ticks)
        if lap is not None:
            if self._followed_ticks < KEPT_SHARE * np.ptp(lap.scans["tick"]):
                self._start_planning(lap)
            self._followed_ticks = 0

    def _start_planning(self, lap: Map) -> None:
        gave_up = self._caution > MAX_CAUTION
        self._planning = None if gave_up else Planning(lap, self._setting, self._caution)

    def _plan(self, planning: Planning, cars: Records, budget: Budget) -> None:
        for _ in range(min(max(int(budget.ms / MS_A_STEP), 1), MAX_STEPS)):
            planning.step()
        if planning.is_done:
            self._planning, line = None, planning.line
            if line is not None:
                car = cars[NOW]
                apart = np.hypot(line["x"] - car["x"], line["y"] - car["y"])
                apart += 10 * np.hypot(line["hx"] - car["hx"], line["hy"] - car["hy"])
                self.route = Route(planning.lap, line, (int(apart.argmin()) - 2) % len(line))

    def _answer(self, odometer: Odometer, states: Floats, budget: Budget) -> bool:
        """Fills in the answer, and says whether it is the line's.

        The line comes into corners quicker than the fallback would. So while the map holds, the
        fallback gets the wheel only as long as the line could still save what it does.
        """
        route, rows, action = self.route, odometer.answer, np.zeros(2, np.float32)

        def is_clear(route: Route, held_ticks: int = 0) -> bool:
            car, ticks = odometer.cars[NEXT : NEXT + 1].copy(), max(len(rows), LOOK_AHEAD_TICKS)
            hold(car, odometer.parameters, action, held_ticks)
            return follow(car, odometer.parameters, route.line, route.node, rows, ticks)[0] == ticks

        holds = route is not None and route.disagreement < DISAGREEING
        yields = self._search is not None or odometer.ticks < self._yield_until
        if route and holds and not yields and is_clear(route):
            return True
        action[:] = np.ravel(self._fallback(states, budget))
        trial_ticks = budget.turn_ticks + SPARE_TICKS
        if route and holds and yields and not is_clear(route, trial_ticks) and is_clear(route):
            return True
        rows[:] = action
        return False
