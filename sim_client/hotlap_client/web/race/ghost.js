// A stored lap, driven again from the moment that each of the driver's own laps begins.

import { mix, shortest } from "../draw/maths.js";
import { GHOST } from "../draw/palette.js";
import { TICK_RATE } from "./playout.js";

const ON_THE_LINE_M = 5;

export class Ghost {
  #poses;
  #furthest; // for each pose, the metres of the lap that the ghost has covered by then

  /** @param {GhostLap} lap @param {Course} course */
  constructor({ name, lap_s, poses }, course) {
    this.name = name;
    this.lapSeconds = lap_s;
    // A seeded race has its line elsewhere, so its lap is taken up where it passes ours.
    const { x, y, angle } = course.section(course.indexAt(course.startStation));
    const away = poses.map(([px, py, hx, hy]) => {
      const ahead = (px - x) * Math.cos(angle) + (py - y) * Math.sin(angle);
      const along = hx * Math.cos(angle) + hy * Math.sin(angle) > 0.7;
      return along && Math.hypot(px - x, py - y) < 20 ? Math.abs(ahead) : Infinity;
    });
    const nearest = away.reduce((best, metres, at) => (metres < away[best] ? at : best), 0);
    const first = away[0] < ON_THE_LINE_M ? 0 : nearest;
    let station = course.startStation;
    this.#poses = [...poses.slice(first), ...poses.slice(0, first)].map(([x, y, hx, hy]) => {
      station = course.stationOf(x, y, station);
      return { x, y, angle: Math.atan2(hy, hx), station, z: course.heightAt(station) };
    });
    let [before, metres, furthest] = [course.startStation, 0, 0];
    this.#furthest = this.#poses.map(({ station }) => {
      metres += shortest(before, station, course.length);
      [before, furthest] = [station, Math.max(furthest, metres)];
      return furthest;
    });
  }

  /**
   * Seconds behind the ghost, or ahead if negative, for a car so far and so long into its lap.
   * @param {number} metres @param {number} seconds
   */
  gap(metres, seconds) {
    const tick = this.#furthest.findIndex((furthest) => furthest >= metres);
    return seconds - (tick < 0 ? this.lapSeconds : tick / TICK_RATE);
  }

  /**
   * The ghost as a car to draw; null once its lap is over.
   * @param {number} seconds @returns {DrawnCar | null}
   */
  at(seconds) {
    const tick = Math.max(seconds, 0) * TICK_RATE;
    const [from, to] = [this.#poses[Math.floor(tick)], this.#poses[Math.floor(tick) + 1]];
    if (!to) return null;
    const share = tick % 1;
    return {
      ...{ name: `${this.name} (ghost)`, id: "ghost", place: "G", colour: GHOST, opacity: 0.45, steering: 0 },
      x: mix(from.x, to.x, share),
      y: mix(from.y, to.y, share),
      z: mix(from.z, to.z, share),
      angle: from.angle + shortest(from.angle, to.angle) * share,
      station: from.station,
    };
  }
}
