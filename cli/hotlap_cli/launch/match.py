"""One race among the drivers of a command line, on a server of its own."""

import asyncio
import dataclasses
from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from hotlap.wire.address import Address
from hotlap.wire.policy.link import Service
from hotlap_server.match.match import Match
from hotlap_server.match.seats import Person, Seat

LATECOMER_S = 600.0  # the time that a person has to open the link


def seats_for(services: Sequence[Service | None], budget_ms: float) -> list[Seat]:
    return [
        Seat("human", person=Person(patience_s=LATECOMER_S))
        if service is None
        else Seat(service.name, service, service.budget_ms or budget_ms)
        for service in services
    ]


def links(server: Address, match: Match) -> list[Address]:
    """One for each person's seat, or else one to watch."""
    watch = dataclasses.replace(server, race=match.id)
    return [dataclasses.replace(watch, token=person.token) for person in match.people] or [watch]


async def follow(match: Match) -> None:
    """Shows each car's progress on a terminal until the race ends."""
    console = Console(stderr=True)
    if not console.is_terminal:
        await match.ended.wait()
        return
    name, note = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[note]}")
    columns = (name, BarColumn(), TaskProgressColumn(), note)
    plan = match.live.race.plan
    # Drawn from the loop: a drawing thread would hold the GIL just when an answer arrives.
    with Progress(*columns, console=console, transient=True, auto_refresh=False) as progress:
        total = plan.laps * plan.track.length_m
        bars = [progress.add_task(entry.name, total=total, note="") for entry in plan.entries]
        while not match.ended.is_set():
            race = match.live.race
            for bar, score, misses in zip(bars, race.world.scores, race.turns.misses, strict=False):
                progress.update(bar, completed=max(score.distance_m, 0), note=f"{misses} misses")
            progress.refresh()
            await asyncio.sleep(0.5)
