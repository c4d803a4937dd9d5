// What stands beside the road: trees, boards that point round the corners, flags and a stand.
// Each thing has a place, a reach, and a way to draw itself.

import { FAR_M, fill } from "./cameras.js";
import { beside, LEFT, RIGHT } from "./course.js";
import { clamp, seededRandom, TAU } from "./maths.js";
import { ACCENT, INK, PAPER } from "./palette.js";

const TREE_EVERY_M = 9;
const TREE_CLEARANCE_M = 19;
const BOARD_EVERY_M = 16;
const BOARD_BEND_PER_M = 1 / 90;
const LEAVES = [
  ["#2c6e3c", "#3a8548"],
  ["#276344", "#337a52"],
  ["#47823a", "#5c9a45"],
];
const CROWD = ["#ffd23f", "#f4f6fa", "#ff7a3d", "#38b6ff", "#ff7ab8"];

/** @param {Course} course */
export function plantScenery(course) {
  const random = seededRandom(Math.round(course.length) + 1000);
  const landmarks = course.sections.filter((_, index) => index % 2 === 0);
  /** @param {Point} spot @param {number} clearance */
  const offRoad = ({ x, y }, clearance) =>
    landmarks.every((s) => (s.x - x) ** 2 + (s.y - y) ** 2 > (s.width / 2 + clearance) ** 2);
  /** @param {number} station */
  const at = (station) => course.section(course.indexAt(station));
  /** @param {[Section, number, number]} where */
  const place = (...where) => {
    const [x, y, z] = beside(...where);
    return { x, y, z };
  };

  const start = at(course.startStation + 1);
  const things = [LEFT, RIGHT].map((side) => upright(place(start, side, 1.2), flag(side)));
  for (let bay = 0; bay < 6; bay++) {
    const [from, to] = [at(course.startStation + 12 + bay * 8), at(course.startStation + 20 + bay * 8)];
    const spot = place(from, RIGHT, 9);
    if (!from.z && !to.z && offRoad(spot, 7)) things.push(stand(spot, from, to, random));
  }
  for (let station = 0; station < course.length; station += BOARD_EVERY_M) {
    const section = at(station);
    const outside = Math.sign(section.bend);
    if (Math.abs(section.bend) < BOARD_BEND_PER_M || section.z) continue;
    const spot = place(section, outside, 3);
    if (offRoad(spot, 2)) things.push({ ...upright(spot, board(outside)), facing: section.angle });
  }
  const built = [...things];
  for (let station = 0; station < course.length; station += TREE_EVERY_M) {
    const side = random() < 0.5 ? LEFT : RIGHT;
    const spot = { ...place(at(station), side, TREE_CLEARANCE_M + 55 * random() ** 2), z: 0 };
    const free = built.every(({ x, y }) => Math.hypot(x - spot.x, y - spot.y) > 10);
    if (free && offRoad(spot, TREE_CLEARANCE_M)) things.push(tree(spot, random));
  }
  return things;
}

/**
 * A flat picture that always faces the camera. `paint` works in metres, with y up.
 * @param {Place} spot @param {(context: Context) => void} paint @returns {Thing}
 */
function upright(spot, paint) {
  return {
    ...spot,
    reach: 5,
    draw(context, camera) {
      const foot = camera.project(spot.x, spot.y, spot.z);
      // A board seen from behind would point the wrong way.
      if (!foot || Math.cos(camera.yaw - (this.facing ?? camera.yaw)) < -0.2) return;
      context.save();
      context.globalAlpha = clamp((FAR_M - camera.depth(spot.x, spot.y)) / 150, 0, 1);
      context.transform(foot.scale, 0, 0, -foot.scale, foot.x, foot.y);
      paint(context);
      context.restore();
    },
  };
}

/** @param {Context} context @param {string} colour @param {...number[]} corners */
function shape(context, colour, ...corners) {
  context.fillStyle = colour;
  context.beginPath();
  for (const [x, y] of corners) context.lineTo(x, y);
  context.fill();
}

/** @param {Context} context @param {string} colour @param {[number, number, number, number]} rectangle */
function box(context, colour, ...rectangle) {
  context.fillStyle = colour;
  context.fillRect(...rectangle);
}

/** @param {Context} context @param {string} colour @param {number} x @param {number} y @param {number} radius */
function disc(context, colour, x, y, radius) {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(x, y, radius, 0, TAU);
  context.fill();
}

/** @param {Place} spot @param {() => number} random */
function tree(spot, random) {
  const [size, pine] = [2 + 1.4 * random(), random() < 0.55];
  const [dark, light] = LEAVES[Math.floor(random() * LEAVES.length)];
  /** @param {Context} context */
  const paint = (context) => {
    box(context, "#5b4630", -0.3, 0, 0.6, size);
    if (pine) {
      shape(context, dark, [-size, size * 0.5], [size, size * 0.5], [0, size * 3.4]);
      shape(context, light, [-size, size * 0.5], [-size * 0.1, size * 0.5], [0, size * 3.4]);
    } else {
      disc(context, dark, 0, size * 1.6, size);
      disc(context, light, -size * 0.2, size * 1.8, size * 0.68);
    }
  };
  /** @param {Context} context @param {MapCamera} camera */
  const drawFromAbove = (context, camera) => {
    const { x, y, scale } = camera.project(spot.x, spot.y);
    disc(context, dark, x, y, size * scale * 1.2);
    disc(context, light, x - scale * 0.5, y - scale * 0.5, size * scale * 0.8);
  };
  return { ...upright(spot, paint), drawFromAbove };
}

/** @param {number} outside @returns {(context: Context) => void} */
function board(outside) {
  return (context) => {
    context.scale(-outside, 1);
    box(context, "#59606c", -0.1, 0, 0.2, 1.2);
    box(context, ACCENT, -1.1, 1.1, 2.2, 1.8);
    const tip = [
      [-0.7, 1.3],
      [-0.05, 1.3],
      [0.7, 2],
      [-0.05, 2.7],
      [-0.7, 2.7],
      [0.05, 2],
    ];
    shape(context, INK, ...tip);
  };
}

/** @param {number} side @returns {(context: Context) => void} */
function flag(side) {
  return (context) => {
    context.scale(side, 1);
    box(context, "#c9ced8", -0.07, 0, 0.14, 5);
    box(context, PAPER, 0, 3.5, 2, 1.5);
    for (let square = 0; square < 12; square += 2) {
      box(context, INK, Math.floor(square / 3) / 2, 3.5 + (square % 3) / 2, 0.5, 0.5);
    }
  };
}

/** @param {Place} spot @param {Section} from @param {Section} to @param {() => number} random */
function stand(spot, from, to, random) {
  /** @param {number} along @param {number} row */
  const seat = (along, row) => {
    const [near, far] = [from, to].map((s) => beside(s, RIGHT, 4.5 + row * 1.3, 0.8 + row * 0.75));
    return near.map((value, axis) => value + (far[axis] - value) * along);
  };
  /** @param {number[]} point */
  const below = ([x, y]) => [x, y, 0];
  /** @param {number[]} a @param {number[]} b */
  const side = (a, b) => [...below(a), ...a, ...b, ...below(b)];
  /** @type {[string, Polygon][]} */
  const faces = [
    ["#566074", side(seat(0, 0), seat(0, 6))],
    ["#566074", side(seat(1, 0), seat(1, 6))],
    ["#2f6fd0", side(seat(0, 0), seat(1.02, 0))],
    ["#7d889d", [...seat(0, 0), ...seat(1.02, 0), ...seat(1.02, 6), ...seat(0, 6)]],
  ];
  const people = Array.from({ length: 30 }, (_, n) => ({
    at: seat(1 - ((n % 6) + random() * 0.7) / 6, 5.3 - Math.floor(n / 6) * 1.15),
    colour: CROWD[Math.floor(random() * CROWD.length)],
  }));
  /** @param {Context} context @param {Camera} camera */
  const drawFromAbove = (context, camera) => {
    for (const [colour, points] of faces) fill(context, camera, colour, points);
  };
  /** @param {Context} context @param {ChaseCamera} camera */
  const draw = (context, camera) => {
    drawFromAbove(context, camera);
    const [[x, y], [nextX, nextY]] = [seat(0, 6), seat(1, 6)];
    if ((nextX - x) * (camera.y - y) < (nextY - y) * (camera.x - x)) {
      return fill(context, camera, "#667187", side(seat(-0.02, 6), seat(1.02, 6)));
    }
    if (camera.depth(spot.x, spot.y) > 150) return;
    for (const { at, colour } of people) {
      const foot = camera.project(at[0], at[1], at[2]);
      if (!foot) continue;
      const { x, y, scale } = foot;
      box(context, colour, x - scale * 0.22, y - scale * 0.6, scale * 0.44, scale * 0.6);
      box(context, "#3a2f2b", x - scale * 0.13, y - scale * 0.86, scale * 0.26, scale * 0.26);
    }
  };
  return { ...spot, reach: 14, draw, drawFromAbove };
}
