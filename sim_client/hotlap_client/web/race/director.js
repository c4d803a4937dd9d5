// Chooses whom the camera follows, for a screen that nobody is sitting at.

import { TICK_RATE } from "./playout.js";

const SHORTEST_SHOT_TICKS = 6 * TICK_RATE;
const METRES_PER_PLACE = 0.3; // of two fights that are equally close, the one nearer the front wins

export class Director {
  /** @type {number | null} */
  #car = null;
  #since = 0;

  /** The pursuer in the closest fight, from where both cars are in view. @param {Frame} frame */
  choose({ cars, tick }) {
    const held = tick >= this.#since && tick < this.#since + SHORTEST_SHOT_TICKS;
    if (held && cars[this.#car]?.status === "running") return this.#car;
    const order = [...cars.keys()]
      .filter((car) => cars[car].status === "running" && !cars[car].stopped)
      .sort((a, b) => cars[a].position - cars[b].position);
    const fights = order.slice(1).map((car, ahead) => ({
      car,
      metres: cars[order[ahead]].distance_m - cars[car].distance_m + ahead * METRES_PER_PLACE,
    }));
    this.#car = fights.sort((a, b) => a.metres - b.metres)[0]?.car ?? order[0] ?? this.#car ?? 0;
    this.#since = tick;
    return this.#car;
  }
}
