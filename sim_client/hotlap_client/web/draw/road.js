// The road with its kerbs, barriers, start line and bridges: built once, and drawn in layers.

import { fill } from "./cameras.js";
import { beside, LEFT, RIGHT } from "./course.js";
import { crossing, mix } from "./maths.js";

const PIECE_SECTIONS = 4;
const KERB_BEND_PER_M = 1 / 140; // anything tighter is a corner
const KERB_M = 1.1;
const BARRIER_M = 0.85;
const GIRDER_M = 0.9;
const SIDES = [LEFT, RIGHT];

const ASPHALT = ["#464b56", "#434853"];
const RUN_OFF = { corner: "#d9c794", straight: "#62ab57" };
const BARRIER = { face: ["#aeb8c8", "#24549f"], top: ["#eef1f6", "#3d82ea"] };
const [WHITE, RED, BLACK, CONCRETE] = ["#f1f3f7", "#e03a3a", "#15181f", "#8d95a3"];

// From the bottom up, each with the distance beyond which it is too small to be worth drawing.
const LAYERS = Object.entries({
  verge: 260,
  support: Infinity,
  asphalt: Infinity,
  lines: 170,
  paint: 120,
  shadow: Infinity,
  barrier: Infinity,
  rail: 110,
});

/** @typedef {Point & {from: Section, to: Section, depth: number, reach: number, deck?: boolean}} Stretch */
/** @typedef {Stretch & {layers: Record<string, Paint[]>}} Piece */
/** @typedef {[colour: string, points: Polygon]} Paint */

export class Road {
  #course;
  /** @type {Piece[]} */
  #ground = [];
  /** @type {Piece[]} */
  #raised = [];

  /** @param {Course} course */
  constructor(course) {
    this.#course = course;
    const count = course.sections.length;
    for (let first = 0; first < count; first += PIECE_SECTIONS) {
      this.#build(first, Math.min(first + PIECE_SECTIONS, count));
    }
    this.#buildStartLine();
  }

  /** @param {Context} context @param {Camera} camera */
  drawGround(context, camera) {
    drawPieces(context, camera, this.#ground);
  }

  /** @param {Context} context @param {Camera} camera @param {number} [deckOpacity] */
  drawBridges(context, camera, deckOpacity = 1) {
    drawPieces(context, camera, this.#raised, deckOpacity);
  }

  /**
   * Whether a bridge or its ramp stands between the camera and something on the ground.
   * @param {Point} camera @param {Point} thing
   */
  hides(camera, thing) {
    return this.#raised.some(
      (piece) =>
        crossing(camera, thing, piece.from, piece.to) ||
        Math.hypot(piece.x - thing.x, piece.y - thing.y) < piece.from.width * 0.7,
    );
  }

  /** @param {Section[]} run @param {boolean} raised */
  #piece(run, raised) {
    const [from, to] = [run[0], run.at(-1)];
    const layers = Object.fromEntries(LAYERS.map(([layer]) => [layer, /** @type {Paint[]} */ ([])]));
    /** @type {Piece} */
    const piece = {
      from,
      to,
      x: (from.x + to.x) / 2,
      y: (from.y + to.y) / 2,
      depth: 0,
      reach: from.width + 12,
      layers,
    };
    (raised ? this.#raised : this.#ground).push(piece);
    return piece;
  }

  /** @param {number} first @param {number} end */
  #build(first, end) {
    const course = this.#course;
    const run = Array.from({ length: end - first + 1 }, (_, step) => course.section(first + step));
    const stripe = (first / PIECE_SECTIONS) % 2;
    const raised = run.some((section) => section.z > 0);
    const deck = raised && this.#spans(run);
    // Reaching into the next piece leaves no hairline between the two. A deck is seen through,
    // and there the overlap would show.
    const lapped = [...run, partWay(run.at(-1), course.section(end + 1), deck ? 0.05 : 1)];
    const bend = run[run.length >> 1].bend;
    const corner = Math.abs(bend) > KERB_BEND_PER_M;
    const piece = Object.assign(this.#piece(run, raised), { deck });

    piece.layers.asphalt.push([ASPHALT[stripe], strip(lapped, [LEFT, 0], [RIGHT, 0])]);
    /** @param {Section} section @param {number} side */
    const middle = (section, side) => beside(section, side, 0.12 - section.width / 2);
    const dash = run.slice(0, 2);
    piece.layers.paint.push([
      "#8b919d",
      band(
        dash,
        (s) => middle(s, LEFT),
        (s) => middle(s, RIGHT),
      ),
    ]);
    for (const side of SIDES) {
      if (corner) addKerb(piece, run, side);
      else piece.layers.lines.push([WHITE, strip(run, [side, -0.3], [side, -0.55])]);
      piece.layers.barrier.push([BARRIER.face[stripe], strip(run, [side, 0], [side, 0.1, BARRIER_M])]);
      piece.layers.rail.push([BARRIER.top[stripe], strip(run, [side, 0, BARRIER_M], [side, 0.45, BARRIER_M])]);
      if (raised) addSupport(piece, lapped, side);
      else if (corner && side === Math.sign(bend)) {
        piece.layers.verge.push([RUN_OFF.corner, strip(lapped, [side, -0.5], [side, 6])]);
      } else piece.layers.verge.push([RUN_OFF.straight, strip(lapped, [side, -0.5], [side, 2.5])]);
    }
    if (deck) {
      const flat = run.map((section) => ({ ...section, z: 0 }));
      this.#piece(run, false).layers.shadow.push(["#0006", strip(flat, [LEFT, 1], [RIGHT, 1])]);
    }
  }

  /** @param {Section[]} run */
  #spans(run) {
    const [course, { station }] = [this.#course, run[2] ?? run[0]];
    return course.bridges.some(({ over, span }) => course.apart(station, over) < span + 3);
  }

  #buildStartLine() {
    const course = this.#course;
    const [[lx, ly], [rx, ry]] = course.startLine;
    const section = course.section(course.indexAt(course.startStation));
    const z = course.heightAt(course.startStation);
    const squares = Math.round(section.width);
    /** @param {number} across @param {number} along */
    const corner = (across, along) => [
      mix(lx, rx, across / squares) + Math.cos(section.angle) * along,
      mix(ly, ry, across / squares) + Math.sin(section.angle) * along,
      z,
    ];
    /** @param {number} across @param {number} along @param {number} wide @param {number} long */
    const patch = (across, along, wide, long) => [
      ...corner(across, along),
      ...corner(across + wide, along),
      ...corner(across + wide, along + long),
      ...corner(across, along + long),
    ];
    const piece = this.#piece([section], z > 0);
    piece.layers.lines.push([WHITE, patch(0, 0, squares, 3)]);
    for (let row = 0; row < 3; row++) {
      for (let square = row % 2; square < squares; square += 2) {
        piece.layers.shadow.push([BLACK, patch(square, row, 1, 1)]);
      }
    }
  }
}

/** @param {Section} from @param {Section} to @param {number} share @returns {Section} */
function partWay(from, to, share) {
  const between = { ...from };
  for (const key of /** @type {(keyof Section)[]} */ (Object.keys(from))) between[key] = mix(from[key], to[key], share);
  return between;
}

/** @param {Piece} piece @param {Section[]} run @param {number} side */
function addSupport(piece, run, side) {
  /** @param {Section} section */
  const foot = (section) => beside(section, side, 0.3, piece.deck ? -GIRDER_M : -section.z);
  piece.layers.support.push([CONCRETE, band(run, (section) => beside(section, side, 0.3, 0.3), foot)]);
}

/** @param {Piece} piece @param {Section[]} run @param {number} side */
function addKerb(piece, run, side) {
  piece.layers.lines.push([WHITE, strip(run, [side, 0], [side, -KERB_M])]);
  for (let at = 0; at + 1 < run.length; at += 2) {
    piece.layers.paint.push([RED, strip(run.slice(at, at + 2), [side, 0], [side, -KERB_M])]);
  }
}

/**
 * The polygon that goes out along one line of points and comes back along another.
 * @param {Section[]} run @param {(section: Section) => number[]} there @param {(section: Section) => number[]} back
 */
function band(run, there, back) {
  return Float64Array.from([...run.flatMap(there), ...run.map(back).reverse().flat()]);
}

/**
 * A band between two lines, each given as `beside` takes it.
 * @param {Section[]} run @param {[number, number, number?]} there @param {[number, number, number?]} back
 */
function strip(run, there, back) {
  return band(
    run,
    (section) => beside(section, ...there),
    (section) => beside(section, ...back),
  );
}

/** @param {Context} context @param {Camera} camera @param {Piece[]} pieces @param {number} [deckOpacity] */
function drawPieces(context, camera, pieces, deckOpacity = 1) {
  const seen = pieces.filter(({ x, y, reach }) => camera.sees(x, y, reach));
  for (const piece of seen) piece.depth = camera.depth(piece.x, piece.y);
  seen.sort((a, b) => b.depth - a.depth);
  for (const [layer, range] of LAYERS) {
    for (const piece of seen) {
      if (piece.depth > range) continue;
      context.globalAlpha = piece.deck ? deckOpacity : 1;
      for (const [colour, points] of piece.layers[layer]) fill(context, camera, colour, points);
    }
  }
  context.globalAlpha = 1;
}
