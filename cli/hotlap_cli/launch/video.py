"""A replay as a GIF or an MP4, drawn as the window draws a race."""

import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pygame
from PIL import Image

from hotlap.errors import HotlapError
from hotlap.files.archive import write_atomically
from hotlap.files.replay import Replay
from hotlap.setting import TICK_RATE
from hotlap.wire.stream import Frame, Hello, RaceUpdate, decode_server
from hotlap_client.race_state import RaceState
from hotlap_client.view.display import Display
from hotlap_client.view.painter import Painter
from hotlap_server.streaming.playback import Playback

DRAWN_SIZE = (1280, 720)
GIF_SHRINK = 2


class Format(NamedTuple):
    frames_per_s: int
    most_s: int


# A GIF's frames are all held in memory, and each lasts a whole number of hundredths of a second.
FORMATS = {".gif": Format(20, 60), ".mp4": Format(30, 1200)}


def write_video(
    replay: Replay,
    out: Path,
    ticks: range,
    followed: int,
    progress: Callable[[float], None],
    *,
    whole_track: bool,
) -> None:
    suffix, content = out.suffix.lower(), io.BytesIO()
    rate = FORMATS[suffix].frames_per_s
    pictures = _pictures(replay, ticks[:: TICK_RATE // rate], followed, whole_track, progress)
    (_write_gif if suffix == ".gif" else _write_mp4)(pictures, rate, content)
    write_atomically(out, content.getvalue())


def _pictures(
    replay: Replay,
    ticks: range,
    followed: int,
    whole_track: bool,
    progress: Callable[[float], None],
) -> Iterator[Image.Image]:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    pygame.display.init()
    pygame.font.init()
    surface = pygame.display.set_mode(DRAWN_SIZE)
    playback = Playback(lambda: replay, "video", "msgpack")
    playback.rewind()
    hello, update = (
        decode_server(b"".join(part.tobytes() for part in playback.hello)),
        decode_server(playback.info[0]),
    )
    assert isinstance(hello, Hello) and isinstance(update, RaceUpdate)
    update.race.phase, update.race.result = "running", None
    state, painter = None, Painter()
    display = Display(whole_track=whole_track, hints=False)
    for number, tick in enumerate(ticks):
        while not playback.approach(tick):
            pass
        frame = decode_server(playback.frame())
        assert isinstance(frame, Frame)
        state = state or RaceState(hello, update, frame, followed)
        state.advance(update, frame, tick / TICK_RATE)
        painter.paint(surface, state, display, (tick + 1) / TICK_RATE)  # it plays a tick behind
        progress(number / len(ticks))
        yield Image.frombytes("RGB", DRAWN_SIZE, pygame.image.tobytes(surface, "RGB"))


def _write_gif(pictures: Iterator[Image.Image], rate: int, file: io.BytesIO) -> None:
    small = (one.reduce(GIF_SHRINK).quantize(method=Image.Quantize.FASTOCTREE) for one in pictures)
    next(small).save(file, "GIF", save_all=True, append_images=small, duration=1000 / rate, loop=0)


def _write_mp4(pictures: Iterator[Image.Image], rate: int, file: io.BytesIO) -> None:
    try:
        import av  # noqa: PLC0415 - an extra
    except ImportError as error:
        raise HotlapError('an MP4 needs the video extra: pip install ".[video]"') from error
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("h264", rate, {"preset": "veryfast"})
        (stream.width, stream.height), stream.pix_fmt = DRAWN_SIZE, "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture))))
        container.mux(stream.encode())
