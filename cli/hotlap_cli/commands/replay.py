"""`hotlap replay`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.files.replay import Replay, load_replay
from hotlap.race.plan import MAX_RACE_S
from hotlap.setting import TICK_RATE
from hotlap_cli.terminal import options
from hotlap_cli.terminal.options import in_panel
from hotlap_cli.terminal.output import progress_line, require_writable, say
from hotlap_cli.terminal.result import print_result

_VIDEO = "Video"


def replay(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A replay, from `race --replay` or the page.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Simulate it again and compare, instead of watching.")
    ] = False,
    as_json: options.Json = False,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open the page.")] = False,
    port: options.Port = 0,
    video: Annotated[
        Path | None,
        in_panel(_VIDEO, "Write a .gif or an .mp4, instead of watching.", metavar="OUT"),
    ] = None,
    start: Annotated[float, in_panel(_VIDEO, "From this second.", min=0, max=MAX_RACE_S)] = 0,
    seconds: Annotated[
        float | None,
        in_panel(_VIDEO, "For so long.", min=0.1, max=MAX_RACE_S, show_default="as long as may be"),
    ] = None,
    follow: Annotated[
        str | None,
        in_panel(_VIDEO, "The car to follow.", metavar="NAME", show_default="the winner"),
    ] = None,
    whole_track: Annotated[bool, in_panel(_VIDEO, "Show it from above.", "--whole-track")] = False,
) -> None:
    if video is None:
        options.refuse(context, ("start", "seconds", "follow", "whole_track"), "is for --video")
    loaded = load_replay(file)
    if verify:
        loaded.verify()
    if video is not None:
        _film(loaded, video, start, seconds, follow, whole_track)
    if as_json:
        print(json.dumps(loaded.result.model_dump(mode="json") | {"verified": verify}, indent=2))
    elif verify:
        print_result(loaded.result)
        print("The replay verifies.")
    elif video is None:
        from hotlap_cli.launch.replay import watch  # noqa: PLC0415 - it loads the server

        watch(loaded, port, headless=headless)


def _film(
    loaded: Replay, out: Path, start: float, seconds: float | None, follow: str | None, whole: bool
) -> None:
    from hotlap_cli.launch.video import FORMATS, write_video  # noqa: PLC0415 - it loads pygame

    if (form := FORMATS.get(out.suffix.lower())) is None:
        raise HotlapError(f"{out}: a video's name must end in .gif or .mp4")
    require_writable(out)
    cars, lasts_s = loaded.result.cars, loaded.result.ticks / TICK_RATE
    names = [car.name for car in cars]
    follow = follow or min(cars, key=lambda car: car.position).name
    if follow not in names:
        raise HotlapError(f"no car is called {follow}; there are {', '.join(names)}")
    if not start < lasts_s:
        raise HotlapError(f"the race lasts only {lasts_s:.1f} s")
    if seconds is not None and not seconds <= form.most_s:
        raise HotlapError(f"a {out.suffix} may last {form.most_s} s")
    end = min(start + (seconds or form.most_s), lasts_s)
    ticks = range(int(start * TICK_RATE), math.ceil(end * TICK_RATE))
    with progress_line() as show:
        write_video(
            loaded,
            out,
            ticks,
            names.index(follow),
            lambda share: show(f"{share:.0%}"),
            whole_track=whole,
        )
    say(f"{out} shows {start:g} to {end:.1f} s of the race's {lasts_s:.1f} s")
