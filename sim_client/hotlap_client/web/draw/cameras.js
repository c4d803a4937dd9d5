// The two ways to look at a track. Each turns metres (y up, z above the ground) into CSS pixels.
// A polygon is a flat list of numbers: x, y, z, x, y, z, ...

import { bounds, easing, mix, shortest } from "./maths.js";

const NEAR_M = 1.5;
const HORIZON = 0.25; // of the picture's height
const CAR_ROW = 0.76; // likewise
const TURN_LAG_S = 0.14; // the camera swings after the car, so that a turn can be seen as one
const BEHIND_RADII = { close: 14, wide: 23 };

export const FAR_M = 420;

/** Behind and above a car. It looks level, with the horizon moved up, so posts stay upright. */
export class ChaseCamera {
  /** @type {number | null} */
  yaw = null;
  #behind = BEHIND_RADII.close;

  /**
   * `wide` stands further back, to take in the rays at the sides. `lifted` clears a bar below.
   * @param {DrawnCar} car
   * @param {{width: number, height: number, seconds: number, radius: number, wide: boolean, lifted: boolean}} options
   */
  follow(car, { width, height, seconds, radius, wide, lifted }) {
    const jumped = this.yaw === null || seconds > 0.5;
    this.yaw = jumped ? car.angle : this.yaw + shortest(this.yaw, car.angle) * easing(seconds, TURN_LAG_S);
    const wanted = (wide ? BEHIND_RADII.wide : BEHIND_RADII.close) + car.speedShare * 2;
    this.#behind = mix(this.#behind, wanted, jumped ? 1 : easing(seconds, 0.3));

    const behind = this.#behind * radius;
    const tall = height > width; // where thumbs cover the bottom of the picture
    this.width = width;
    this.height = height;
    this.focal = Math.min(height * 0.95, width * 1.15);
    this.horizon = height * (tall ? HORIZON + 0.05 : HORIZON);
    this.cos = Math.cos(this.yaw);
    this.sin = Math.sin(this.yaw);
    this.x = car.x - this.cos * behind;
    this.y = car.y - this.sin * behind;
    const drop = height * (CAR_ROW - (tall || lifted ? 0.1 : 0)) - this.horizon;
    this.z = car.z + (behind * drop) / this.focal;
  }

  /** @param {number} x @param {number} y */
  depth(x, y) {
    return (x - this.x) * this.cos + (y - this.y) * this.sin;
  }

  /** @param {number} x @param {number} y @param {number} reach */
  sees(x, y, reach) {
    const depth = this.depth(x, y);
    const halfWidth = ((depth + reach) * this.width) / 2 / this.focal;
    const inRange = depth > NEAR_M - reach && depth < FAR_M + reach;
    return inRange && Math.abs(this.#across(x, y)) < halfWidth + reach;
  }

  /**
   * The place in the picture and the pixels to a metre there; null if it is behind us.
   * @param {number} x @param {number} y @param {number} z
   */
  project(x, y, z) {
    const depth = this.depth(x, y);
    if (depth < NEAR_M) return null;
    const scale = this.focal / depth;
    return {
      x: this.width / 2 + this.#across(x, y) * scale,
      y: this.horizon + (this.z - z) * scale,
      scale,
    };
  }

  /**
   * Makes the polygon the context's path, less any part that is behind the camera.
   * @param {Context} context @param {Polygon} points
   */
  trace(context, points) {
    context.beginPath();
    let last = points.length - 3;
    let lastDepth = this.depth(points[last], points[last + 1]);
    for (let at = 0; at < points.length; last = at, at += 3) {
      const depth = this.depth(points[at], points[at + 1]);
      if (depth < NEAR_M !== lastDepth < NEAR_M) {
        const share = (NEAR_M - lastDepth) / (depth - lastDepth);
        /** @param {number} axis */
        const cut = (axis) => mix(points[last + axis], points[at + axis], share);
        this.#lineTo(context, cut(0), cut(1), cut(2), NEAR_M);
      }
      if (depth >= NEAR_M) this.#lineTo(context, points[at], points[at + 1], points[at + 2], depth);
      lastDepth = depth;
    }
  }

  /** @param {number} x @param {number} y */
  #across(x, y) {
    return (x - this.x) * this.sin - (y - this.y) * this.cos;
  }

  /** @param {Context} context @param {number} x @param {number} y @param {number} z @param {number} depth */
  #lineTo(context, x, y, z, depth) {
    const scale = this.focal / depth;
    context.lineTo(this.width / 2 + this.#across(x, y) * scale, this.horizon + (this.z - z) * scale);
  }
}

/** Straight down on all of some points. It turns them by a quarter if they then fit much better. */
export class MapCamera {
  z = 1e9;

  /** @param {Point[]} points @param {Area} area */
  constructor(points, { left, top, width, height }) {
    const box = bounds(points);
    const [wide, high] = [box.right - box.left, box.top - box.bottom];
    const upright = Math.min(width / wide, height / high);
    const turned = Math.min(width / high, height / wide);
    this.turned = turned > upright * 1.25;
    this.scale = this.turned ? turned : upright;
    this.x = box.left + wide / 2;
    this.y = box.bottom + high / 2;
    this.middle = { x: left + width / 2, y: top + height / 2 };
  }

  depth() {
    return 0;
  }

  sees() {
    return true;
  }

  /** @param {number} x @param {number} y */
  project(x, y) {
    const [east, north] = [(x - this.x) * this.scale, (y - this.y) * this.scale];
    return {
      x: this.middle.x + (this.turned ? -north : east),
      y: this.middle.y - (this.turned ? east : north),
      scale: this.scale,
    };
  }

  /** @param {Context} context @param {Polygon} points */
  trace(context, points) {
    context.beginPath();
    for (let at = 0; at < points.length; at += 3) {
      const { x, y } = this.project(points[at], points[at + 1]);
      context.lineTo(x, y);
    }
  }
}

/** @param {Context} context @param {Camera} camera @param {string} colour @param {Polygon} points */
export function fill(context, camera, colour, points) {
  context.fillStyle = colour;
  camera.trace(context, points);
  context.fill();
}
