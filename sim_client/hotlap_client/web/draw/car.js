// An open-wheeled car of a few flat faces. Lengths are in car radii: x forward, y left, z up.

import { fill } from "./cameras.js";
import { TAU } from "./maths.js";
import { shade } from "./palette.js";

const WHEEL_LOCK = 0.45; // radians
const PLAIN_BELOW_PX = 9; // to a radius; a smaller car is drawn without its details
const [TYRE, CARBON] = ["#23262d", "#30353f"];

/** @typedef {{paint: string | null, corners: number[][], centre: number[], normal: number[]}} Shape */
/** @typedef {Shape & {light: number, shades: Record<string, string>}} Face */

/**
 * The faces of a solid between two matching rings of corners.
 * @param {string | null} paint @param {number[][]} first @param {number[][]} second
 */
function solid(paint, first, second) {
  const sides = first.map((corner, at) => {
    const next = (at + 1) % first.length;
    return [corner, first[next], second[next], second[at]];
  });
  const middle = centreOf([...first, ...second]);
  return [first, second, ...sides].map((corners) => {
    const [centre, [a, b, c]] = [centreOf(corners), corners];
    const [u, v] = [minus(b, a), minus(c, a)];
    const cross = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    const outward = Math.sign(dot(cross, minus(centre, middle))) / Math.hypot(...cross);
    const normal = cross.map((value) => value * outward);
    const light = 0.7 + 0.3 * normal[2] + 0.08 * normal[1];
    return { paint, corners, centre, normal, light: Math.min(light, 1), shades: {} };
  });
}

/** @param {number[]} a @param {number[]} b */
const minus = (a, b) => a.map((value, axis) => value - b[axis]);
/** @param {number[]} a @param {number[]} b */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {number[][]} corners */
const centreOf = (corners) => [0, 1, 2].map((axis) => corners.reduce((sum, at) => sum + at[axis], 0) / corners.length);

/**
 * A box that tapers from its back to its front, each given as [x, half width, bottom, top].
 * @param {string | null} paint @param {number[]} back @param {number[]} front
 */
function wedge(paint, back, front) {
  /** @param {number[]} end */
  const ring = ([x, half, low, top]) => [
    [x, -half, low],
    [x, half, low],
    [x, half, top],
    [x, -half, top],
  ];
  return solid(paint, ring(back), ring(front));
}

/** @param {number} radius @param {number} half @param {number} sides */
function tyre(radius, half, sides) {
  /** @param {number} y */
  const ring = (y) =>
    Array.from({ length: sides }, (_, side) => {
      const angle = ((side + 0.5) * TAU) / sides;
      return [radius * Math.cos(angle), y, radius * (1 + Math.sin(angle))];
    });
  return solid(TYRE, ring(-half), ring(half));
}

// Listed from the bottom up, which is the order to draw them in for a camera that is above.
/** @type {string | null} */
const LIVERY = null;
const FRONT_WING = wedge(LIVERY, [1.35, 0.85, 0.1, 0.2], [1.7, 0.75, 0.08, 0.12]);
const NOSE = wedge(LIVERY, [0.2, 0.3, 0.15, 0.58], [1.62, 0.1, 0.15, 0.27]);
const BODY = wedge(LIVERY, [-1.35, 0.36, 0.15, 0.45], [0.3, 0.6, 0.12, 0.5]);
const COCKPIT = wedge(CARBON, [-0.3, 0.24, 0.5, 0.6], [0.45, 0.19, 0.5, 0.6]);
const HELMET = wedge("#f4f6fa", [-0.15, 0.14, 0.58, 0.84], [0.15, 0.13, 0.58, 0.8]);
const ENGINE = wedge(LIVERY, [-1.2, 0.05, 0.45, 0.55], [-0.25, 0.17, 0.48, 0.88]);
const REAR_WING = wedge(LIVERY, [-1.62, 0.72, 0.8, 0.98], [-1.25, 0.72, 0.8, 0.86]);
const TAIL = wedge(CARBON, [-1.5, 0.3, 0.15, 0.8], [-1.3, 0.3, 0.15, 0.8]);
const BRAKE_LIGHT = [
  [-1.51, -0.26, 0.2],
  [-1.51, 0.26, 0.2],
  [-1.51, 0.26, 0.5],
  [-1.51, -0.26, 0.5],
];
const SHADOW = [
  [-1.7, -1.05, 0],
  [1.3, -1, 0],
  [1.8, -0.7, 0],
  [1.8, 0.7, 0],
  [1.3, 1, 0],
  [-1.7, 1.05, 0],
];

/** @param {Face[][]} parts @param {number} sides */
const model = (parts, sides) => ({
  parts: parts.flat(),
  front: tyre(0.3, 0.16, sides),
  rear: tyre(0.35, 0.21, sides),
});
const DETAILED = model([NOSE, BODY, COCKPIT, HELMET, ENGINE, TAIL, REAR_WING], 8);
const PLAIN = model([NOSE, BODY, COCKPIT, REAR_WING], 4);

/**
 * `size` is the metres to a radius: the true one, or more where the car would be a speck.
 * @param {Context} context @param {Camera} camera @param {DrawnCar} car @param {number} size
 */
export function drawCar(context, camera, car, size) {
  const seen = camera.project(car.x, car.y, car.z);
  if (!seen) return;
  const { parts, front, rear } = seen.scale * size < PLAIN_BELOW_PX ? PLAIN : DETAILED;
  const body = new Placing(car, car.angle, size, camera);
  /** @param {number} side */
  const drawAxles = (side) => {
    /** @param {number} x @param {number} y @param {number} turn */
    const wheel = (x, y, turn) => {
      const [wx, wy] = body.place([[x, y * side, 0]]);
      return new Placing({ x: wx, y: wy, z: car.z }, car.angle + turn, size, camera);
    };
    wheel(0.92, 0.76, -car.steering * WHEEL_LOCK).draw(context, front);
    wheel(-0.98, 0.76, 0).draw(context, rear);
  };
  const nearSide = body.eye[1] > 0.6 ? 1 : body.eye[1] < -0.6 ? -1 : 0;

  context.globalAlpha = car.opacity;
  fill(context, camera, "#0004", body.place(SHADOW));
  body.draw(context, FRONT_WING, car.colour);
  for (const side of [-1, 1]) if (side !== nearSide) drawAxles(side);
  body.draw(context, parts.slice(0, NOSE.length + BODY.length), car.colour);
  if (nearSide) drawAxles(nearSide);
  body.draw(context, parts.slice(NOSE.length + BODY.length), car.colour);
  if (car.braking && body.eye[0] < -2) fill(context, camera, "#ff2b2b", body.place(BRAKE_LIGHT));
  context.globalAlpha = 1;
}

/** Puts a part in the world, and knows from where the camera sees it. */
class Placing {
  /** @param {Place} origin @param {number} angle @param {number} size @param {Camera} camera */
  constructor(origin, angle, size, camera) {
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const [x, y] = [(camera.x - origin.x) / size, (camera.y - origin.y) / size];
    this.eye = [x * cos + y * sin, y * cos - x * sin, (camera.z - origin.z) / size];
    this.origin = origin;
    this.size = size;
    this.camera = camera;
    this.cos = cos * size;
    this.sin = sin * size;
  }

  /** @param {number[][]} corners */
  place(corners) {
    const { origin, cos, sin, size } = this;
    const points = [];
    for (const [x, y, z] of corners) {
      points.push(origin.x + x * cos - y * sin, origin.y + x * sin + y * cos, origin.z + z * size);
    }
    return points;
  }

  /** @param {Context} context @param {Face[]} faces @param {string} [livery] */
  draw(context, faces, livery) {
    for (const { paint, corners, centre, normal, light, shades } of faces) {
      if (dot(normal, this.eye) <= dot(normal, centre)) continue;
      const colour = paint ?? livery;
      shades[colour] ??= shade(colour, light);
      fill(context, this.camera, shades[colour], this.place(corners));
    }
  }
}
