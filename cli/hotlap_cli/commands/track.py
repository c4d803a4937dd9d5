"""`hotlap track check` and `hotlap track show`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.tracks.catalog import expand_folders, load_track
from hotlap.tracks.options import TrackOptions
from hotlap.tracks.track import Track
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import fixed, print_table, say
from hotlap_cli.terminal.picture_file import require_picture_name, save_picture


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
        for track in tracks:
            for note in track.notes:
                print(f"{track.name}: {note}")
    for refusal in refused:
        say(f"hotlap: {refusal['reason']}")
    if refused:
        raise typer.Exit(1)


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
    track = load_track(spec, TrackOptions(width, scale, reverse, mirror))
    if out is None:
        out = Path(f"{track.name.replace(':', '-')}.png")  # Windows allows no colon in a name
        if out.exists():  # it may be the map that the track was traced from
            raise HotlapError(f"{out} exists; name it with --out to replace it")
    require_picture_name(out)
    scaled = "" if track.scale == 1 else f", scaled by {track.scale:.4g}"
    title = f"{track.name}: {track.length_m:,.0f} m long, {_width_range(track)} m wide{scaled}"
    from hotlap_policies.evaluation.pictures import track_picture  # noqa: PLC0415

    save_picture(track_picture(title, track), out)
    print(out)


def _facts(track: Track) -> dict[str, object]:
    return {
        "name": track.name,
        "length_m": track.length_m,
        "scale": track.scale,
        "min_width_m": float(track.widths.min()),
        "max_width_m": float(track.widths.max()),
        "cells": len(track.left),
        "notes": track.notes,
    }


def _row(track: Track) -> list[object]:
    length = fixed(track.length_m, 0)
    return [track.name, length, _width_range(track), f"{track.scale:.4g}", len(track.left)]


def _width_range(track: Track) -> str:
    least, most = fixed(track.widths.min(), 1), fixed(track.widths.max(), 1)
    return least if least == most else f"{least}-{most}"
