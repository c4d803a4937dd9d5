"""`hotlap track check` and `hotlap track show`."""

import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import fixed, print_table, say

if TYPE_CHECKING:
    from hotlap.tracks.track import Track

PICTURE_FORMATS = ("png", "svg", "pdf")

app = typer.Typer(help="Check and draw tracks.", no_args_is_help=True)


@app.command()
def check(
    specs: Annotated[
        list[str], typer.Argument(metavar="TRACK...", help=f"{options.TRACK_HELP} Also a folder.")
    ],
    as_json: options.Json = False,
    width: options.Width = None,
    scale: options.Scale = None,
    reverse: options.Reverse = False,
    mirror: options.Mirror = False,
) -> None:
    """Measure each track, or say why it cannot be driven."""
    from hotlap.errors import HotlapError
    from hotlap.tracks.catalog import expand_folders, load_track
    from hotlap.tracks.options import TrackOptions

    variant = TrackOptions(width, scale, reverse, mirror)
    tracks, refused = [], []
    for spec in expand_folders(specs):
        try:
            tracks.append(load_track(spec, variant))
        except HotlapError as error:
            refused.append({"track": spec, "reason": str(error)})
    if as_json:
        print(json.dumps({"tracks": list(map(_facts, tracks)), "refused": refused}, indent=2))
    elif tracks:
        columns = ["<track", "length m", "width m", "scale", "cells"]
        print_table("Ready to race", columns, map(_row, tracks))
    for refusal in refused:
        say(f"hotlap: {refusal['reason']}")
    if refused:
        raise typer.Exit(1)


@app.command()
def show(
    spec: Annotated[str, typer.Argument(metavar="TRACK", help=options.TRACK_HELP)],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .png, .svg or .pdf file.", show_default="NAME.png"),
    ] = None,
    width: options.Width = None,
    scale: options.Scale = None,
    reverse: options.Reverse = False,
    mirror: options.Mirror = False,
) -> None:
    """Draw a track as the cars will meet it, and save the picture."""
    from matplotlib.figure import Figure

    from hotlap.errors import HotlapError
    from hotlap.files.archive import write_atomically
    from hotlap.tracks.catalog import load_track
    from hotlap.tracks.drawing import draw_track
    from hotlap.tracks.options import TrackOptions

    track = load_track(spec, TrackOptions(width, scale, reverse, mirror))
    if out is None:
        out = Path(f"{track.name.replace(':', '-')}.png")  # Windows allows no colon in a name
        if out.exists():  # it may be the map that the track was traced from
            raise HotlapError(f"{out} exists; name it with --out to replace it")
    kind = out.suffix.lower().lstrip(".")
    if kind not in PICTURE_FORMATS:
        raise HotlapError(f"{out}: a picture's name must end in .png, .svg or .pdf")

    picture = Figure(figsize=(10, 8))
    axes = picture.add_subplot(xlabel="x (m)", ylabel="y (m)")
    draw_track(axes, track)
    scaled = "" if track.scale == 1 else f", scaled by {track.scale:.4g}"
    title = f"{track.name}: {track.length_m:,.0f} m long, {_width_range(track)} m wide{scaled}"
    axes.set_title(title, parse_math=False)
    content = io.BytesIO()
    picture.savefig(content, format=kind, dpi=150, bbox_inches="tight")
    write_atomically(out, content.getvalue())
    print(out)


def _facts(track: "Track") -> dict[str, object]:
    return {
        "name": track.name,
        "length_m": track.length_m,
        "scale": track.scale,
        "min_width_m": float(track.widths.min()),
        "max_width_m": float(track.widths.max()),
        "cells": len(track.left),
    }


def _row(track: "Track") -> list[object]:
    length = fixed(track.length_m, 0)
    return [track.name, length, _width_range(track), f"{track.scale:.4g}", len(track.left)]


def _width_range(track: "Track") -> str:
    least, most = fixed(track.widths.min(), 1), fixed(track.widths.max(), 1)
    return least if least == most else f"{least}-{most}"
