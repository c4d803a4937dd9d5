"""`hotlap drive`."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from typer.core import TyperCommand

from hotlap.errors import HotlapError, first_problem
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.tracks.catalog import load_track
from hotlap.tracks.options import TrackOptions
from hotlap.wire.address import Address
from hotlap.wire.api import MatchRequest, OpponentChoice
from hotlap_cli.launch.match import Car, LocalMatch
from hotlap_cli.launch.window import drive_locally
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import require_writable, say
from hotlap_cli.terminal.result import print_result
from hotlap_client import DEMO_FOLDER
from hotlap_client.entrance import enter
from hotlap_client.identity import own_key
from hotlap_client.window import WindowOptions, WindowResult, play, require_display
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_server.match.match import Conditions

_OF_OWN_SERVER = ("api_key", "setting_file", "width", "scale", "reverse", "mirror")
_OF_NEW_MATCH = ("vs", "track", "laps", "pace", "contact", "correct", "budget_ms", "seed")


class Command(TyperCommand):
    """Reads `--vs a b` as `--vs a --vs b`, which is all that the parser knows."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            after_driver = spelled[-2:-1] == ["--vs"] or "".join(spelled[-1:]).startswith("--vs=")
            if after_driver and not word.startswith(("-", "http://", "https://")):
                spelled.append("--vs")
            spelled.append(word)
        return super().parse_args(ctx, spelled)


def drive(
    context: typer.Context,
    url: Annotated[
        str | None,
        typer.Argument(
            metavar="[URL]",
            help="A server, an invitation, or the link of a seat or a driver.",
            show_default="a server of its own",
        ),
    ] = None,
    vs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DRIVER...",
            help=f"Opponents: {options.DRIVER_HELP} With a URL, names that the server has.",
            show_default="solo practice",
        ),
    ] = None,
    track: Annotated[
        str | None,
        typer.Option(
            "--track",
            metavar="TRACK",
            help=options.TRACK_HELP,
            show_default="chicane, or the server's first",
        ),
    ] = None,
    laps: Annotated[int, typer.Option(help="How many laps.")] = 3,
    pace: Annotated[
        str, typer.Option(metavar="easy|medium|full", help="Caps the opponents' throttle.")
    ] = "full",
    contact: options.Contact = False,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Record from the start, and save demos here.")
    ] = None,
    correct: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="It drives your car. A key takes over, and that is recorded."
        ),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Take no seat at the URL.")] = False,
    name: Annotated[str, typer.Option(help="Your name in the race.")] = "player",
    budget_ms: Annotated[
        float | None,
        typer.Option(help="The models' latency budget.", show_default="10, or the server's"),
    ] = None,
    seed: options.Seed = 0,
    api_key: options.ApiKey = None,
    setting_file: options.SettingFile = None,
    width: options.Width = None,
    scale: options.Scale = None,
    reverse: options.Reverse = False,
    mirror: options.Mirror = False,
) -> None:
    opponents = [DriverSpec.parse(text, api_key=api_key) for text in vs or []]
    try:
        level = OpponentChoice.model_validate({"name": "", "pace": pace}).pace
        wish = MatchRequest(
            track=track or "",
            laps=laps,
            opponents=[
                OpponentChoice(name=spec.text, pace=level, budget_ms=spec.budget_ms)
                for spec in opponents
            ],
            driver=name,
            pupil=correct,
            budget_ms=budget_ms,
            seed=seed,
            contact=contact,
        )
    except ValidationError as error:
        field, _, reason = first_problem(error).partition(": ")
        option = {"driver": "name", "opponents": "vs"}.get(field, field.replace("_", "-"))
        raise HotlapError(f"--{option}: {reason}") from error
    if correct is not None:
        record = record or DEMO_FOLDER
    if record is not None:
        require_writable(record / "demo.npz")

    if url is not None:
        outcome = _visit(context, url, wish, record, watch=watch)
    else:
        options.refuse(context, ("watch",), "needs the URL of a server")
        pupil = None if correct is None else DriverSpec.parse(correct, api_key=api_key)
        if any(spec and spec.kind == "human" for spec in [*opponents, pupil]):
            raise HotlapError("you are the human here; for several people, use `hotlap serve`")
        course = load_track(track or "chicane", TrackOptions(width, scale, reverse, mirror))
        match = LocalMatch(
            Conditions(course, options.load_setting(setting_file), laps, seed, contact=contact),
            [
                *(Car(spec, pace=level) for spec in opponents),
                Car(pupil, wish.driver, own_key(None, str(wish.driver)), lasting=True),
            ],
            Budget(budget_ms or DEFAULT_BUDGET.ms),
        )
        outcome = drive_locally(match, record=record, rematch=True)
    if outcome.result is not None:
        print_result(outcome.result)


def _visit(
    context: typer.Context, url: str, wish: MatchRequest, record: Path | None, *, watch: bool
) -> WindowResult:
    link = Address.parse(url)
    options.refuse(context, _OF_OWN_SERVER, "is for a server of its own; leave out the URL")
    if watch or link.race or link.party:
        options.refuse(context, _OF_NEW_MATCH, "is for a new match, and this race is already made")
    if watch:
        options.refuse(context, ("record",), "needs a seat; leave out --watch")
    require_display()
    named = context.get_parameter_source("name")
    keep_name = named is not None and named.name == "DEFAULT"
    place, invite = asyncio.run(enter(link, wish, watch=watch, keep_name=keep_name))
    if place.token is None and not watch:
        say("This race takes no more drivers, so you watch it.")
    elif place.token is not None and link.token is None:
        say(f"Friends join at {Address(invite, party=place.party)}")
        say(f"Your own, secret link, for another device: {Address(invite, driver=place.token)}")
    return play(place, WindowOptions(record, invite=invite))
