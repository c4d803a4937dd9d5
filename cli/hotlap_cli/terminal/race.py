"""Shows the progress of a race on a terminal."""

import asyncio

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from hotlap_server.match.match import Match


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
