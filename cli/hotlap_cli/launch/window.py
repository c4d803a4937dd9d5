"""A match in a window, on a server of its own, and that server's entry point.

The window needs the main thread, and drawing must not hold up a tick, so the server is a child
process. It serves until its standard input closes, and so ends even with a parent that was killed.
"""

import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from hotlap.errors import HotlapError

if TYPE_CHECKING:
    from hotlap.setting import Setting
    from hotlap.tracks.track import Track
    from hotlap.wire.address import Address
    from hotlap.wire.api import Pace
    from hotlap.wire.policy.link import Service
    from hotlap_client.window import WindowResult
    from hotlap_server.lobby.lobby import Lobby
    from hotlap_server.match.match import Match

SHUTDOWN_S = 10.0


@dataclass(frozen=True)
class LocalMatch:
    track: "Track"
    laps: int = 2
    opponents: Sequence[str] = ()  # DRIVERs, as on a command line
    pace: "Pace" = "full"  # of the opponents
    pupil: str | None = None  # a DRIVER that drives the person's car until a key is pressed
    pupil_throttle_cap: float = 1.0
    driver: str = "player"
    contact: bool = False
    seed: int = 0
    budget_ms: float = 10.0
    setting: "Setting | None" = None
    api_key: str | None = None


def drive_locally(
    match: LocalMatch, *, record: Path | None = None, caption: str = "", rematch: bool = False
) -> "WindowResult":
    """Counts down at once, and returns `(result, demos)` when the window has closed.

    Without `rematch` it closes by itself after the race. The result is None if the person left
    before the race ended; in it, the person's car is the last. Call this from the main thread.
    """
    with local_server(match) as seat_link:
        from hotlap_client.window import WindowOptions, play, require_display

        require_display()
        options = WindowOptions(record, ready=True, rematch=rematch, caption=caption)
        return play(seat_link(), options)


@contextlib.contextmanager
def local_server(match: LocalMatch) -> Iterator[Callable[[], "Address"]]:
    """Starts the server, and gives a function that waits for it and returns the person's seat."""
    from hotlap.wire.address import Address

    command = [sys.executable, "-P", "-m", __name__]
    pipe = subprocess.PIPE
    # In a session apart it does not hear Ctrl-C, for the window has a demo to finish first.
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as child:
        assert child.stdin is not None and child.stdout is not None
        orders, reports = child.stdin, child.stdout

        def seat_link() -> Address:
            line = reports.readline()
            report = json.loads(line) if line else {"error": "the server died while starting"}
            if "error" in report:
                raise HotlapError(report["error"])
            return Address.parse(report["link"])

        try:
            pickle.dump(match, orders)
            orders.flush()
            yield seat_link
        finally:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                orders.close()
                child.wait(SHUTDOWN_S)
            child.kill()


def _line_up(wish: LocalMatch, lobby: "Lobby", services: list["Service"]) -> "Match":
    from hotlap.wire.api import THROTTLE_CAPS
    from hotlap_cli.launch.match import LATECOMER_S, seats_for
    from hotlap_server.match.match import Conditions, Match
    from hotlap_server.match.seats import Person, Seat

    seats = seats_for(services, wish.budget_ms)
    own = replace(seats.pop(), throttle_cap=wish.pupil_throttle_cap) if wish.pupil else Seat("")
    if wish.pace != "full":
        cap = THROTTLE_CAPS[wish.pace]
        seats = [replace(s, name=f"{s.name} ({wish.pace})", throttle_cap=cap) for s in seats]
    seats.append(replace(own, name=wish.driver, person=Person(patience_s=LATECOMER_S)))
    setting = lobby.config.setting
    return Match(Conditions(wish.track, setting, wish.laps, wish.seed, contact=wish.contact), seats)


def _serve(stack: contextlib.ExitStack) -> None:
    try:
        wish: LocalMatch = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # the parent was stopped before it had said all
        return
    serving, orphaned = threading.Event(), threading.Event()

    def watch_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        if not serving.is_set():
            os._exit(0)  # nothing needs storing yet, and the services follow by themselves
        orphaned.set()

    threading.Thread(target=watch_parent, daemon=True).start()

    from hotlap.setting import DEFAULT_SETTING
    from hotlap_cli.launch.services import Field

    setting = wish.setting or DEFAULT_SETTING
    field = Field(stack, [*wish.opponents, *([wish.pupil] if wish.pupil else [])], setting)

    import asyncio

    from hotlap.wire.hosting import listen
    from hotlap_cli.launch import match as local_race
    from hotlap_cli.launch import server
    from hotlap_server.config import ServerConfig
    from hotlap_server.lobby.lobby import Lobby
    from hotlap_server.match.runtime import Runtime

    config = ServerConfig(budget_ms=wish.budget_ms, setting=setting)
    lobby = Lobby(config, [wish.track], Runtime(server.results_if_possible(config)))
    server.compile_physics(lobby.tracks.values(), lobby.config.setting)
    services = [service for service in field.services(wish.api_key) if service is not None]
    if len(services) < len(field.entrants):
        raise HotlapError("you are the human here; for several people, use `hotlap serve`")
    match = _line_up(wish, lobby, services)

    async def run() -> None:
        async with server.serving(lobby, listen("127.0.0.1", 0)) as address:
            lobby.open(match)
            serving.set()
            print(json.dumps({"link": str(local_race.links(address, match)[0])}), flush=True)
            await asyncio.to_thread(orphaned.wait)

    asyncio.run(run())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no sessions
    try:
        with contextlib.ExitStack() as children:
            _serve(children)
    except HotlapError as error:
        print(json.dumps({"error": str(error)}), flush=True)
