// Frames arrive unevenly and sixty times a second. This gives the cars' poses at any moment.

import { clamp, easing, mix, shortest } from "../draw/maths.js";

export const TICK_RATE = 60;

const DELAY_TICKS = 1.2; // behind the newest frame, so that there is nearly always a later one
const GUESS_TICKS = 3; // how far motion is carried on when a frame is late
const LOST_TICKS = 15; // further out than this, the clock jumps instead of catching up
const CATCH_UP_S = 0.25;
const KEPT_FRAMES = 24;

export class Playout {
  #frames = [];
  #arrivedMs = 0;
  #tick = 0;

  /** How far the picture is behind the newest frame. */
  get lagSeconds() {
    return DELAY_TICKS / TICK_RATE;
  }

  add(frame, nowMs) {
    const newest = this.#frames.at(-1);
    if (newest && (frame.tick < newest.tick || frame.cars.length !== newest.cars.length)) {
      this.#frames = [];
    }
    if (frame.tick === this.#frames.at(-1)?.tick) this.#frames.pop();
    else this.#arrivedMs = nowMs;
    this.#frames.push(frame);
    if (this.#frames.length > KEPT_FRAMES) this.#frames.shift();
  }

  /** Moves on by `seconds`. `speed` is 1 for a live race, and 0 for one that stands still. */
  advance(nowMs, seconds, speed, topSpeed) {
    const frames = this.#frames;
    const newest = frames.at(-1).tick;
    const stride = Math.max(speed, 1);
    const since = ((nowMs - this.#arrivedMs) / 1000) * TICK_RATE * speed;
    const wanted = newest + since - DELAY_TICKS * stride;
    const tick = this.#tick + seconds * TICK_RATE * speed;
    const lost = Math.abs(wanted - tick) > LOST_TICKS * stride;
    this.#tick = lost ? wanted : mix(tick, wanted, easing(seconds, CATCH_UP_S));
    this.#tick = speed ? clamp(this.#tick, frames[0].tick, newest + GUESS_TICKS) : newest;

    const later = frames.findIndex((frame) => frame.tick > this.#tick);
    const [from, to] = later > 0 ? frames.slice(later - 1) : [frames.at(-2) ?? frames[0], frames.at(-1)];
    const ticks = to.tick - from.tick;
    const share = ticks ? (this.#tick - from.tick) / ticks : 1;
    return to.cars.map((car, index) => between(from.cars[index], car, share, ticks, topSpeed));
  }
}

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
