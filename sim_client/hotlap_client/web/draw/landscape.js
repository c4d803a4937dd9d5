// Sky, hills and grass: what is there wherever the track goes.

import { FAR_M, fill } from "./cameras.js";
import { TAU } from "./maths.js";

export const GRASS = "#4c9648";
const MOWN = "#529e4d";
const MOWN_M = 16;
const MOWN_RANGE_M = 190;
const HAZE = "176 208 190";
const HILL_STEP = TAU / 180;

// Each ridge is a sum of waves that fit the circle a whole number of times: [waves, height].
const RIDGES = [
  {
    colour: "#9dbfdc",
    base: 0.075,
    waves: [
      [5, 0.026],
      [13, 0.016],
      [31, 0.007],
    ],
  },
  {
    colour: "#84b0ac",
    base: 0.03,
    waves: [
      [7, 0.013],
      [17, 0.008],
    ],
  },
];

/** @param {Context} context @param {ChaseCamera} camera */
export function drawLandscape(context, camera) {
  const { width, height, horizon } = camera;
  context.fillStyle = gradient(context, 0, horizon, "#3b86d8", "#cfe7f7");
  context.fillRect(0, 0, width, horizon + 1);
  for (const ridge of RIDGES) drawRidge(context, camera, ridge);
  context.fillStyle = GRASS;
  context.fillRect(0, horizon, width, height - horizon + 1);

  const [west, east] = [camera.x - FAR_M, camera.x + FAR_M];
  const first = Math.floor((camera.y - MOWN_RANGE_M) / (2 * MOWN_M)) * 2 * MOWN_M;
  for (let y = first; y < camera.y + MOWN_RANGE_M; y += 2 * MOWN_M) {
    fill(context, camera, MOWN, [west, y, 0, east, y, 0, east, y + MOWN_M, 0, west, y + MOWN_M, 0]);
  }
}

/**
 * Hides the place where the road is no longer drawn.
 * @param {Context} context @param {ChaseCamera} camera
 */
export function drawHaze(context, camera) {
  const depth = (camera.focal * camera.z) / 110;
  const haze = gradient(context, camera.horizon, depth, `rgb(${HAZE})`, `rgb(${HAZE} / 0)`);
  haze.addColorStop(110 / FAR_M, `rgb(${HAZE} / 0.8)`);
  context.fillStyle = haze;
  context.fillRect(0, camera.horizon - 0.5, camera.width, depth);
}

/** @param {Context} context @param {number} top @param {number} height @param {string} from @param {string} to */
function gradient(context, top, height, from, to) {
  const paint = context.createLinearGradient(0, top, 0, top + height);
  paint.addColorStop(0, from);
  paint.addColorStop(1, to);
  return paint;
}

/** @param {Context} context @param {ChaseCamera} camera @param {(typeof RIDGES)[number]} ridge */
function drawRidge(context, { width, horizon, focal, yaw }, { colour, base, waves }) {
  const reach = Math.atan(width / 2 / focal) + HILL_STEP;
  context.beginPath();
  context.lineTo(width + 50, horizon + 1);
  for (let step = Math.floor((yaw - reach) / HILL_STEP); step * HILL_STEP < yaw + reach; step++) {
    const bearing = step * HILL_STEP;
    const rise = waves.reduce((sum, [n, size]) => sum + size * Math.sin(n * bearing + n), base);
    context.lineTo(width / 2 + focal * Math.tan(yaw - bearing), horizon - rise * focal);
  }
  context.lineTo(-50, horizon + 1);
  context.fillStyle = colour;
  context.fill();
}
