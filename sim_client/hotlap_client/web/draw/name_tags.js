// Each car's place and name. Cars often share a spot, so tags that would overlap stack up.

import { clamp, easing, mix } from "./maths.js";
import { font, INK, PAPER } from "./palette.js";

const HEIGHT = 20;
const PITCH = HEIGHT + 2;
const LONGEST_NAME = 18;
const TALLEST_STACK = 4; // a tag that would stand higher, or off the picture, is left out
const MOST_TAGS = 12;

/** @typedef {Point & {car: DrawnCar, name: string, wide: number, left: number, top: number, drawnTop?: number}} Box */

export class NameTags {
  #lifts = new Map(); // how far each tag stands above its car, eased so that none jumps
  #widths = new Map();

  /**
   * Each tag has a car, and the place in the picture that it points at. Earlier ones go lower.
   * @param {Context} context @param {(Point & {car: DrawnCar})[]} tags
   * @param {{width: number, seconds: number}} options
   */
  draw(context, tags, { width, seconds }) {
    context.font = font(12);
    context.textBaseline = "middle";
    /** @type {Box[]} */
    const boxes = [];
    for (const { car, x, y } of tags) {
      const name = shorten(car.name);
      if (!this.#widths.has(name)) this.#widths.set(name, context.measureText(name).width);
      const wide = HEIGHT + this.#widths.get(name) + 12;
      const box = { car, name, x, y, wide, left: clamp(x - wide / 2, 2, width - wide - 2), top: y - HEIGHT - 6 };
      const inTheWay = () => boxes.find((placed) => overlap(placed, box));
      for (let other = inTheWay(); other; other = inTheWay()) box.top = other.top - PITCH;
      if (box.top < Math.max(y - TALLEST_STACK * PITCH - 6, 0) || boxes.length === MOST_TAGS) continue;
      const lift = mix(this.#lifts.get(car.id) ?? y - box.top, y - box.top, easing(seconds, 0.07));
      this.#lifts.set(car.id, lift);
      boxes.push({ ...box, drawnTop: y - lift });
    }
    for (const { car, x, y, drawnTop } of boxes) {
      context.fillStyle = car.colour;
      context.fillRect(x - 0.75, drawnTop + HEIGHT, 1.5, y - drawnTop - HEIGHT);
    }
    for (const box of boxes.reverse()) drawTag(context, box);
  }
}

/** @param {string} name */
function shorten(name) {
  const letters = [...name];
  return letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : name;
}

/** @param {Box} a @param {Box} b */
function overlap(a, b) {
  const level = Math.abs(a.top - b.top) < PITCH - 0.5;
  return level && a.left < b.left + b.wide + 2 && b.left < a.left + a.wide + 2;
}

/** @param {Context} context @param {Box} box */
function drawTag(context, { car, name, left, drawnTop: top, wide }) {
  context.fillStyle = "#0e131ce0";
  context.fillRect(left + HEIGHT, top, wide - HEIGHT, HEIGHT);
  context.fillStyle = car.colour;
  context.fillRect(left, top, HEIGHT, HEIGHT);
  context.fillStyle = INK;
  context.textAlign = "center";
  context.fillText(String(car.place), left + HEIGHT / 2, top + HEIGHT / 2 + 1);
  context.fillStyle = PAPER;
  context.textAlign = "left";
  context.fillText(name, left + HEIGHT + 6, top + HEIGHT / 2 + 1);
}
