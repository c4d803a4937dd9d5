// A replay's controls, and its timeline: the followed car's speed, misses and crashes.

import { path } from "../api.js";
import { byId, show, write } from "../dom.js";
import { carColour, DANGER, font, PAPER } from "../draw/palette.js";
import { Surface } from "../draw/surface.js";
import { lapTime } from "../format.js";
import { TICK_RATE } from "../race/playout.js";

const SKIP_TICKS = 5 * TICK_RATE;
const MARK_ROW = 12; // pixels

export class ReplayBar {
  #chart = new Surface(byId("timeline"));
  #slider = byId("scrub");
  /** @type {Visit | null} */
  #visit = null;
  #drawn = "";
  #heldUntil = 0; // until then the slider is the viewer's, since frames from before a seek still come

  constructor() {
    this.#slider.oninput = () => this.#seek(this.#slider.valueAsNumber);
    byId("replay-speed").onchange = () => this.#visit.seek(undefined, Number(byId("replay-speed").value));
  }

  togglePlay() {
    const speed = Number(byId("replay-speed").value);
    if (this.#atEnd) this.#visit.seek(0, speed);
    else this.#visit.seek(undefined, this.#visit.replaySpeed ? 0 : speed);
  }

  /** @param {number} direction */
  skip(direction) {
    this.#slider.valueAsNumber += direction * SKIP_TICKS;
    this.#seek(this.#slider.valueAsNumber);
  }

  /**
   * `hasResults` says that the server stores races at all.
   * @param {Visit} visit @param {boolean} hasResults
   */
  update(visit, hasResults) {
    const { feed, followed } = visit;
    const stored = hasResults && feed.race.stored;
    if (visit !== this.#visit) byId("replay-speed").value = String(visit.replaySpeed);
    this.#visit = visit;
    this.#slider.max = String(feed.timeline.ticks);
    if (performance.now() > this.#heldUntil && !this.#slider.matches(":active")) {
      this.#slider.valueAsNumber = feed.frame.tick;
    }
    const [now, end] = [feed.frame.tick, feed.timeline.ticks].map((t) => lapTime(t / TICK_RATE, 1));
    this.#slider.ariaValueText = now;
    write(byId("replay-time"), `${now} / ${end}`);
    write(byId("play"), this.#atEnd ? "Again" : visit.replaySpeed ? "Pause" : "Play");
    show(byId("race-ghost"), stored && feed.race.result.cars[followed].laps_s.length);
    show(byId("replay-file"), stored);
    byId("replay-file").href = path`/api/results/${feed.id}/replay`;

    const drawn = [feed.id, followed, this.#chart.shape].join();
    if (drawn !== this.#drawn) this.#draw(feed, followed);
    this.#drawn = drawn;
  }

  get #atEnd() {
    const { frame, timeline } = this.#visit.feed;
    return frame.tick >= timeline.ticks;
  }

  /** @param {number} tick */
  #seek(tick) {
    this.#heldUntil = performance.now() + 300;
    this.#visit.seek(tick);
  }

  /** @param {Feed} feed @param {number} car */
  #draw({ timeline, hello }, car) {
    const context = this.#chart.begin();
    if (!context) return;
    const { width, height } = this.#chart;
    const speeds = timeline.speeds_mps[car];
    const step = width / speeds.length;
    /** @param {number} speed */
    const y = (speed) => height - (speed / hello.setting.car.top_speed_mps) * (height - MARK_ROW);
    context.beginPath();
    context.moveTo(0, height);
    for (const [at, speed] of speeds.entries()) context.lineTo((at + 1) * step, y(speed));
    Object.assign(context, { strokeStyle: carColour(car), lineWidth: 1.5 }).stroke();
    context.lineTo(width, height);
    Object.assign(context, { fillStyle: `${carColour(car)}44` }).fill();

    context.fillStyle = DANGER;
    timeline.misses[car].forEach((misses, at) => {
      if (misses) context.fillRect(at * step, 0, Math.max(step, 2), MARK_ROW - 3);
    });
    Object.assign(context, { fillStyle: PAPER, font: font(15), textAlign: "center" });
    for (const tick of timeline.crashes[car]) context.fillText("×", (tick / timeline.ticks) * width, height - 3);
  }
}
