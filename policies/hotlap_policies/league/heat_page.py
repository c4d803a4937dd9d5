"""A heat as one HTML file that plays it from above, with no server."""

from html import escape

import numpy as np

from hotlap.arrays import Doubles
from hotlap.files.replay import Replay
from hotlap.setting import TICK_RATE
from hotlap_policies.reports import html_page

STEP_TICKS = 15  # the browser moves each car in a straight line between two of its places
MAX_PLACES = 2000  # of a car; a longer race takes longer steps
MAX_WALL_POINTS = 3000
NAMED_CARS = 10
HUE_STEP = 137.5  # degrees; the golden angle keeps any number of colours apart

_PLAYER = """
<p><button id=play>Pause</button> <input id=at type=range max={seconds} step=any value=0
aria-label=Time style="width:50%;vertical-align:middle"> <output id=clock></output>
<select id=speed aria-label=Speed><option value=1>1x<option value=4>4x<option value=16>16x</select>
<script>
const picture = document.querySelector("svg");
let playing = true, before = null;
picture.pauseAnimations();
play.onclick = () => {{ if (!playing && +at.value >= at.max) at.value = 0; playing = !playing; }};
requestAnimationFrame(function draw(now) {{
  if (playing && before) at.value = +at.value + (speed.value * Math.min(now - before, 100)) / 1000;
  playing &&= +at.value < at.max;
  before = now;
  play.textContent = playing ? "Pause" : "Play";
  clock.textContent = `${{(+at.value).toFixed(1)}} s`;
  picture.setCurrentTime(+at.value);
  requestAnimationFrame(draw);
}});
</script>"""


def heat_page(title: str, replay: Replay) -> bytes:
    track, cars = replay.log.plan.track, replay.result.cars
    step = max(STEP_TICKS, -(-replay.result.ticks // MAX_PLACES))
    places = [
        world.simulator.cars[["x", "y"]].tolist()
        for world in replay.log.play()
        if world.tick % step == 0 or world.tick == replay.result.ticks
    ]
    paths, seconds = np.swapaxes(places, 0, 1), round((len(places) - 1) * step / TICK_RATE, 2)
    walls = [wall[:: -(-len(wall) // MAX_WALL_POINTS)] for wall in (track.left, track.right)]
    corners = np.concatenate(walls) * [1, -1]
    unit = np.ptp(corners, axis=0).max() / 100
    box = np.append(corners.min(axis=0) - 8 * unit, np.ptp(corners, axis=0) + 16 * unit)
    shapes = [
        f'<polygon points="{_pairs(wall, " ")}" fill="none" stroke="#667" '
        f'stroke-width="{unit / 6:.3g}"/>'
        for wall in walls
    ]
    order = sorted(range(len(cars)), key=lambda car: cars[car].position)
    for place, car in reversed(list(enumerate(order))):
        label = f"{cars[car].position} {cars[car].name if place < NAMED_CARS else ''}"
        shapes.append(
            f'<g fill="hsl({place * HUE_STEP % 360:.0f} 75% 38%)"><circle r="{0.7 * unit:.3g}"/>'
            f'<text x="{unit:.3g}" y="{(place % NAMED_CARS) * 1.8 * unit:.3g}" '
            f'font-size="{1.8 * unit:.3g}">{escape(label)}</text>'
            f'<animateTransform attributeName="transform" type="translate" dur="{seconds}s" '
            f'fill="freeze" values="{_pairs(paths[car], ";")}"/></g>'
        )
    view = " ".join(f"{edge:.1f}" for edge in box)
    rows = [
        [car.position, car.name, car.time_s and f"{car.time_s:.2f}", car.crashes, car.contacts]
        for car in (cars[at] for at in order)
    ]
    parts = [
        f'<svg viewBox="{view}" style="max-height:70vh">{"".join(shapes)}</svg>',
        _PLAYER.format(seconds=seconds),
        html_page.paragraph("Each car bears the place in which it ended."),
        html_page.table(["", "<driver", "time s", "crashes", "contacts"], rows),
    ]
    return html_page.page(title, parts)


def _pairs(points: Doubles, between: str) -> str:
    return between.join(f"{x:.1f},{-y:.1f}" for x, y in points.tolist())
