// Frames arrive unevenly and sixty times a second. This gives the cars' poses at any moment.

import { clamp, mix, shortest } from "../draw/maths.js";

export const TICK_RATE = 60;

const KEPT_FRAMES = 30;
const PUNCTUAL_SHARE = 0.9; // of frames that should have arrived by the time that they are needed
const MAX_LAG_TICKS = 8;
const MAX_GUESS_TICKS = 2; // how far motion is carried on when a frame is late
const CATCH_UP_PER_S = 6;
const SEEK_TICKS = TICK_RATE; // a frame that is further on than this does not follow from the last

/** Plays one frame behind the frames' arrival, and further only as far as they jitter. */
export class Playout {
  tick = 0; // of the latest poses
  /** @type {Frame[]} */
  #frames = [];
  /** @type {{tick: number, ms: number}[]} */
  #arrivals = [];
  #speed = 1;

  /** @param {Frame} frame @param {number} nowMs */
  add(frame, nowMs) {
    const newest = this.#frames.at(-1);
    const ahead = frame.tick - newest?.tick;
    if (!(ahead >= 0 && ahead <= SEEK_TICKS) || frame.cars.length !== newest.cars.length) {
      [this.#frames, this.#arrivals, this.tick] = [[], [], frame.tick];
    }
    if (frame.tick === this.#frames.at(-1)?.tick) this.#frames.pop();
    else this.#arrivals = [...this.#arrivals.slice(1 - KEPT_FRAMES), { tick: frame.tick, ms: nowMs }];
    this.#frames = [...this.#frames.slice(1 - KEPT_FRAMES), frame];
  }

  /**
   * Moves on by `seconds`. `speed` is 1 for a live race, and 0 for one that stands still.
   * @param {number} nowMs @param {number} seconds @param {number} speed @param {number} topSpeed
   */
  advance(nowMs, seconds, speed, topSpeed) {
    const frames = this.#frames;
    const newest = frames.at(-1).tick;
    if (!speed || speed !== this.#speed) this.#arrivals = []; // they were of another clock
    this.#speed = speed;
    if (this.#arrivals.length && frames.length > 1) {
      const [perMs, stride] = [(TICK_RATE * speed) / 1000, Math.max(speed, 1)];
      const origins = this.#arrivals.map(({ tick, ms }) => ms - tick / perMs).sort((a, b) => a - b);
      const due = (nowMs - origins[Math.floor(PUNCTUAL_SHARE * origins.length)]) * perMs - stride;
      const eased = mix(this.tick + seconds * 1000 * perMs, due, Math.min(seconds * CATCH_UP_PER_S, 1));
      const earliest = Math.max(this.tick, newest - MAX_LAG_TICKS * stride, frames[0].tick);
      this.tick = clamp(eased, earliest, newest + MAX_GUESS_TICKS * stride);
    } else this.tick = newest;

    const later = frames.findIndex((frame) => frame.tick > this.tick);
    const [from, to] = later > 0 ? frames.slice(later - 1) : [frames.at(-2) ?? frames[0], frames.at(-1)];
    const ticks = to.tick - from.tick;
    const share = ticks ? (this.tick - from.tick) / ticks : 1;
    return to.cars.map((car, index) => between(from.cars[index], car, share, ticks, topSpeed));
  }
}

/** @param {CarFrame} from @param {CarFrame} to @param {number} share @param {number} ticks @param {number} topSpeed */
function between(from, to, share, ticks, topSpeed) {
  const reach = ((ticks + 1) * topSpeed) / TICK_RATE;
  // A car that is put back on the road does not glide there.
  const [before, after] = [from, to].map(({ heading: [x, y] }) => Math.atan2(y, x));
  const turn = shortest(before, after);
  if (Math.hypot(to.x - from.x, to.y - from.y) > reach || Math.abs(turn) > 1) share = 1;
  return {
    x: mix(from.x, to.x, share),
    y: mix(from.y, to.y, share),
    angle: before + turn * share,
    lapSeconds: to.lap_s + ((share - 1) * ticks) / TICK_RATE,
    distance: mix(from.distance_m, to.distance_m, share),
    state: to.state.map((value, at) => mix(from.state[at], value, Math.min(share, 1))),
  };
}
