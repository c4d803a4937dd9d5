// A track as a line: the minimap, and the pictures in the lobby.

import { MapCamera } from "./cameras.js";
import { TAU } from "./maths.js";
import { ACCENT, font, INK, PAPER } from "./palette.js";
import { Surface } from "./surface.js";

const MARGIN = 11;

/**
 * @param {Context} context @param {Camera} camera @param {Point[]} points @param {string} colour
 * @param {number} width @param {{closed?: boolean}} [options]
 */
export function strokeLine(context, camera, points, colour, width, { closed = true } = {}) {
  camera.trace(
    context,
    points.flatMap(({ x, y }) => [x, y, 0]),
  );
  if (closed) context.closePath();
  context.lineJoin = "round";
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

export class Minimap {
  #surface;
  /** @type {{course?: Course, shape?: string, camera?: MapCamera, picture?: HTMLCanvasElement}} */
  #kept = {};

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#surface = new Surface(canvas);
  }

  /** @param {Course} course @param {DrawnCar[]} cars @param {DrawnCar} followed */
  draw(course, cars, followed) {
    const surface = this.#surface;
    const context = surface.begin();
    if (!context) return;
    if (this.#kept.course !== course || this.#kept.shape !== surface.shape) this.#keep(course);
    const { camera, picture } = this.#kept;
    surface.paste(picture);
    context.font = font(10);
    context.textAlign = "center";
    context.textBaseline = "middle";
    for (const car of [...cars.filter((other) => other !== followed), followed]) {
      const { x, y } = camera.project(car.x, car.y);
      context.beginPath();
      context.arc(x, y, car === followed ? 8.5 : 7, 0, TAU);
      context.fillStyle = car.colour;
      context.fill();
      context.fillStyle = INK;
      context.fillText(String(car.place), x, y + 0.5);
    }
  }

  /** @param {Course} course */
  #keep(course) {
    const { width, height, shape } = this.#surface;
    const area = { left: MARGIN, top: MARGIN, width: width - 2 * MARGIN, height: height - 2 * MARGIN };
    const camera = new MapCamera(course.sections, area);
    const picture = this.#surface.keep((context) => {
      strokeLine(context, camera, course.sections, PAPER, 3.5);
      for (const { over } of course.bridges) {
        const reach = 9 / camera.scale;
        const first = course.indexAt(over - reach);
        const count = course.sections.filter((s) => course.apart(s.station, over) < reach).length;
        const deck = Array.from({ length: count + 1 }, (_, step) => course.section(first + step));
        strokeLine(context, camera, deck, INK, 9, { closed: false });
        strokeLine(context, camera, deck, PAPER, 3.5, { closed: false });
      }
      const { x, y, angle } = course.section(course.indexAt(course.startStation));
      const [dx, dy] = [(Math.sin(angle) * 6) / camera.scale, (-Math.cos(angle) * 6) / camera.scale];
      strokeLine(
        context,
        camera,
        [
          { x: x - dx, y: y - dy },
          { x: x + dx, y: y + dy },
        ],
        ACCENT,
        3,
      );
    });
    this.#kept = { course, shape, camera, picture };
  }
}

/**
 * A sharp picture of a track's outline, in the colour of the text around it.
 * @param {Pair[]} outline @param {Pair[]} [spots] to mark on it
 */
export function trackPicture(outline, spots = []) {
  const points = outline.map(([x, y]) => ({ x, y }));
  const camera = new MapCamera(points, { left: 4, top: 4, width: 92, height: 52 });
  /** @param {string} name */
  const node = (name) => document.createElementNS("http://www.w3.org/2000/svg", name);
  const [picture, line] = [node("svg"), node("polygon")];
  const corners = points.map(({ x, y }) => camera.project(x, y));
  line.setAttribute("points", corners.map(({ x, y }) => `${x},${y}`).join(" "));
  picture.setAttribute("viewBox", "0 0 100 60");
  picture.setAttribute("aria-hidden", "true");
  picture.append(line);
  for (const { x, y } of spots.map((spot) => camera.project(...spot))) {
    const dot = node("circle");
    for (const [name, value] of Object.entries({ cx: x, cy: y, r: 2 })) dot.setAttribute(name, String(value));
    picture.append(dot);
  }
  return picture;
}
