// A track as the page needs it: evenly cut sections, with their bend and their height.
// The physics is flat. Heights exist only so that a crossing can be drawn as a bridge.

import { bounds, clamp, crossing, mix, modulo, shortest } from "./maths.js";

const SHORTEST_SECTION_M = 1;
const LONGEST_SECTION_M = 3;
const BEND_SECTIONS = 3; // on each side of the one whose bend is measured
const VERGE_M = 6;
const BRIDGE_HEIGHT_M = 4.5;
const RAMP_M = 45;
const LONGEST_SPAN_M = 60; // on each side of a crossing, however shallow its angle
const CROSSING_STRIDE = 4; // sections in each piece of the line that is searched for crossings

export const LEFT = -1;
export const RIGHT = 1;

export class Course {
  /** @param {Hello} hello */
  constructor({ left, right, length_m, start_line }) {
    this.length = length_m;
    this.startLine = start_line;
    this.sections = cut(left, right);
    for (const [index, section] of this.sections.entries()) this.#measure(section, index);
    this.bridges = this.#findBridges();
    for (const section of this.sections) section.z = this.heightAt(section.station);
    this.startStation = this.#findStart();
    const box = bounds([...left, ...right].map(([x, y]) => ({ x, y })));
    this.extent = [
      { x: box.left - VERGE_M, y: box.bottom - VERGE_M },
      { x: box.right + VERGE_M, y: box.top + VERGE_M },
    ];
  }

  /**
   * Any whole number is an index: they go round and round.
   * @param {number} index
   */
  section(index) {
    return this.sections[modulo(index, this.sections.length)];
  }

  /** @param {number} station */
  indexAt(station) {
    const wanted = modulo(station, this.length);
    let [low, high] = [0, this.sections.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.sections[middle].station <= wanted) low = middle;
      else high = middle;
    }
    return low;
  }

  /**
   * The station of a point that is within a few sections of `near`, and so on its level.
   * @param {number} x @param {number} y @param {number} near
   */
  stationOf(x, y, near) {
    const first = this.indexAt(near) - 4;
    const nearby = Array.from({ length: 10 }, (_, step) => this.section(first + step));
    const best = least(nearby, (section) => Math.hypot(section.x - x, section.y - y));
    const along = (x - best.x) * Math.cos(best.angle) + (y - best.y) * Math.sin(best.angle);
    return best.station + along;
  }

  /** @param {number} station */
  heightAt(station) {
    let height = 0;
    for (const { over, span, ramp } of this.bridges) {
      const up = clamp(1 - (this.apart(station, over) - span) / ramp, 0, 1);
      height = Math.max(height, BRIDGE_HEIGHT_M * up * up * (3 - 2 * up));
    }
    return height;
  }

  /** @param {number} station @param {number} other */
  apart(station, other) {
    return Math.abs(shortest(station, other, this.length));
  }

  /** @param {Section} section @param {number} index */
  #measure(section, index) {
    /** @param {Point} from @param {Point} to */
    const direction = (from, to) => Math.atan2(to.y - from.y, to.x - from.x);
    const before = this.section(index - BEND_SECTIONS);
    const after = this.section(index + BEND_SECTIONS);
    const turn = shortest(direction(before, section), direction(section, after));
    section.angle = direction(this.section(index - 1), this.section(index + 1));
    section.bend = turn / (modulo(after.station - before.station, this.length) / 2); // left is +
  }

  /** The later pass of each crossing goes over the earlier one. */
  #findBridges() {
    const line = this.sections.filter((_, index) => index % CROSSING_STRIDE === 0);
    line.push({ ...line[0], station: this.length });
    /** @type {{under: number, over: number, span: number, ramp?: number}[]} */
    const bridges = [];
    for (let low = 0; low < line.length - 1; low++) {
      for (let high = low + 2; high < line.length - (low ? 1 : 2); high++) {
        const shares = crossing(line[low], line[low + 1], line[high], line[high + 1]);
        if (!shares) continue;
        const angle = line[high].angle - line[low].angle;
        const clear = line[low].width + line[high].width * Math.abs(Math.cos(angle));
        bridges.push({
          under: mix(line[low].station, line[low + 1].station, shares[0]),
          over: mix(line[high].station, line[high + 1].station, shares[1]),
          span: Math.min(clear / 2 / Math.abs(Math.sin(angle)) + 5, LONGEST_SPAN_M),
        });
      }
    }
    for (const bridge of bridges) {
      const room = bridges.map(({ under, span }) => this.apart(bridge.over, under) - span);
      bridge.ramp = clamp(Math.min(...room) - bridge.span, LONGEST_SECTION_M, RAMP_M);
    }
    return bridges;
  }

  #findStart() {
    const [[lx, ly], [rx, ry]] = this.startLine;
    /** @param {Section} s */
    const miss = (s) => Math.hypot(s.lx - lx, s.ly - ly) + Math.hypot(s.rx - rx, s.ry - ry);
    return this.stationOf((lx + rx) / 2, (ly + ry) / 2, least(this.sections, miss).station);
  }
}

/**
 * The point `out` metres beyond a section's wall (less than 0 is on the road) and `up` above.
 * @param {Section} section @param {number} side @param {number} out @param {number} [up] @returns {Triple}
 */
export function beside(section, side, out, up = 0) {
  const share = side === LEFT ? -out / section.width : 1 + out / section.width;
  return [mix(section.lx, section.rx, share), mix(section.ly, section.ry, share), section.z + up];
}

/** @param {Section[]} items @param {(section: Section) => number} cost */
function least(items, cost) {
  return items.reduce((best, item) => (cost(item) < cost(best) ? item : best));
}

/**
 * Gates may be centimetres or tens of metres apart. Sections are all of about one length.
 * @param {Pair[]} left @param {Pair[]} right
 */
function cut(left, right) {
  /** @type {Section[]} */
  const sections = [];
  let station = 0;
  left.forEach((_, gate) => {
    const next = (gate + 1) % left.length;
    const [from, to] = [
      [...left[gate], ...right[gate]],
      [...left[next], ...right[next]],
    ];
    const step = to.map((value, axis) => value - from[axis]);
    const length = Math.hypot(step[0] + step[2], step[1] + step[3]) / 2;
    const parts = Math.ceil(length / LONGEST_SECTION_M);
    for (let part = 0; part < parts; part++) {
      const at = station + (length * part) / parts;
      if (sections.length && at - sections.at(-1).station < SHORTEST_SECTION_M) continue;
      const [lx, ly, rx, ry] = from.map((value, axis) => value + (step[axis] * part) / parts);
      const [x, y, width] = [(lx + rx) / 2, (ly + ry) / 2, Math.hypot(rx - lx, ry - ly)];
      sections.push({ lx, ly, rx, ry, x, y, width, station: at, z: 0, angle: 0, bend: 0 });
    }
    station += length;
  });
  return sections;
}
