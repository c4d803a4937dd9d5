"""Puts a picture together: the world as a camera sees it, and the instruments over it."""

import functools
import math
from dataclasses import replace

import pygame

from hotlap.setting import SPEED
from hotlap.wire.stream import Hello
from hotlap_client.playhead import Pose
from hotlap_client.race_state import RaceState
from hotlap_client.view import cards, cars, hud, scenery, telemetry
from hotlap_client.view.camera import Camera, Chase
from hotlap_client.view.canvas import INK, MARGIN, MUTED, YELLOW, Canvas
from hotlap_client.view.circuit import Circuit
from hotlap_client.view.display import Display

SHAKE_S, SHAKE_M = 0.35, 0.45
UNDER_BRIDGE_ALPHA = 110


class Painter:
    def __init__(self) -> None:
        # These are as they were last drawn.
        self.poses: list[Pose] = []
        self.camera: Camera | None = None
        self._dressed: tuple[Hello, Circuit] | None = None
        self._chase = Chase()
        self._painted_at = -math.inf

    def paint(
        self, surface: pygame.Surface, state: RaceState | None, display: Display, now: float
    ) -> None:
        canvas = Canvas(surface)
        if state is None:
            surface.fill(INK)
            canvas.shout("HOTLAP", (canvas.width / 2, canvas.height / 2 - 20), 72, YELLOW)
            canvas.shout("Connecting", (canvas.width / 2, canvas.height / 2 + 44), 18, MUTED)
            return
        if self._dressed is None or self._dressed[0] is not state.hello:
            same = self._dressed and self._dressed[0] == state.hello and self._dressed[1]
            self._dressed = state.hello, same or Circuit(state.hello)
        circuit = self._dressed[1]
        if not state.frame.tick:  # drawn now, it does not make the race stutter when it is wanted
            _overview(circuit, surface.get_size(), canvas.unit)
        moving = state.race.phase == "running" and not display.lost
        served = state.playhead.poses(now, moving=moving)
        poses = self.poses = served.copy()
        if state.seat is not None:  # the front wheels follow a key at once, and the car soon after
            own, driver_input = served[state.seat], display.driver_input
            steering = driver_input.steer if driver_input.hands_on else own.steering
            poses[state.seat] = replace(own, angle=own.angle + display.turn, steering=steering)
        # The followed car is drawn last, on top of any that share its spot.
        order = sorted(range(len(poses)), key=lambda car: car == state.followed)

        if display.whole_track:
            camera = self._from_above(canvas, state, circuit, order)
        else:
            camera = self._from_behind(canvas, state, circuit, order, now)
        self.camera, self._painted_at = camera, now
        if display.telemetry:
            telemetry.draw_rays(canvas, camera, state, served[state.followed])
            cars.draw_car(canvas, camera, state, state.followed, poses[state.followed])
        for pose, history in zip(poses, state.histories, strict=True):
            cars.draw_sparks(canvas, camera, pose, history.crashed_at, now)
        named = [order[-1], *order[:-1]] if display.whole_track else order[:-1]
        cars.draw_names(canvas, state, cars.place_names(canvas, camera, state, poses, named))

        hud.draw_standings(canvas, state)
        hud.draw_times(canvas, state)
        hud.draw_speed(canvas, state)
        if not display.whole_track:
            hud.draw_minimap(canvas, state, circuit, poses)
        if display.telemetry:
            telemetry.draw_telemetry(canvas, state, display)
        if display.hints:
            hud.draw_keys(canvas, state, display)
        cards.draw_card(canvas, state, display)
        hud.draw_messages(canvas, state, display, now)

    def _from_above(
        self, canvas: Canvas, state: RaceState, circuit: Circuit, order: list[int]
    ) -> Camera:
        camera, picture = _overview(circuit, canvas.surface.get_size(), canvas.unit)
        canvas.surface.blit(picture, (0, 0))
        for car in order:
            cars.draw_car(canvas, camera, state, car, self.poses[car])
        return camera

    def _from_behind(
        self, canvas: Canvas, state: RaceState, circuit: Circuit, order: list[int], now: float
    ) -> Camera:
        surface, followed, frame = canvas.surface, state.followed, state.frame
        jolt = SHAKE_M * max(1 - (now - state.histories[followed].crashed_at) / SHAKE_S, 0)
        camera = self._chase.follow(
            self.poses[followed],
            frame.cars[followed].state[SPEED],
            surface.get_size(),
            now - self._painted_at,
            (jolt * math.sin(83 * now), jolt * math.cos(61 * now)),
        )
        above = [car for car in order if circuit.is_on_bridge(frame.cars[car].distance_m)]
        below = [car for car in order if car not in above]
        scenery.draw_grass(surface, camera)
        for raised, level in ((False, below), (True, above)):
            scenery.draw_road(surface, camera, circuit, raised=raised)
            for car in level:
                cars.draw_car(canvas, camera, state, car, self.poses[car])
        if circuit.has_bridge and followed in below:  # it shows through
            cars.draw_car(canvas, camera, state, followed, self.poses[followed], UNDER_BRIDGE_ALPHA)
        scenery.draw_trees(surface, camera, circuit)
        return camera


@functools.lru_cache(maxsize=1)
def _overview(
    circuit: Circuit, size: tuple[int, int], unit: float
) -> tuple[Camera, pygame.Surface]:
    """The whole track, in the room that the panels leave."""
    room = size[0] - 2 * (hud.COLUMN + 2 * MARGIN) * unit, size[1] - 150 * unit
    camera = Camera.above(circuit.walls, size, room, (size[0] / 2, size[1] / 2))
    return camera, scenery.whole_track(camera, circuit)
