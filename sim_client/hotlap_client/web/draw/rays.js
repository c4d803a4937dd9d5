// A car's rays, drawn on the track from the same numbers that its driver is given.

import { TAU } from "./maths.js";
import { font, INK, PAPER } from "./palette.js";

const COLOUR = "#6ff7ff";

/**
 * @param {Context} context @param {Camera} camera @param {DrawnCar} car @param {Sensors} sensors
 * @param {{labels: boolean}} options
 */
export function drawRays(context, camera, car, { ray_angles_deg, ray_range_m }, { labels }) {
  const from = camera.project(car.x, car.y, car.z);
  context.font = font(11);
  context.textAlign = "center";
  context.textBaseline = "middle";
  ray_angles_deg.forEach((degrees, ray) => {
    const angle = car.trueAngle - (degrees * Math.PI) / 180;
    const metres = car.rays[ray] * ray_range_m;
    const [x, y] = [car.x + Math.cos(angle) * metres, car.y + Math.sin(angle) * metres];
    const hit = car.rays[ray] < 1;
    context.strokeStyle = context.fillStyle = COLOUR;
    context.lineWidth = 2;
    camera.trace(context, [car.x, car.y, car.z, x, y, car.z]);
    context.stroke();
    const to = camera.project(x, y, car.z);
    if (!from || !to) return;
    context.beginPath();
    context.arc(to.x, to.y, labels ? 4 : 2.5, 0, TAU);
    if (hit) context.fill();
    else context.stroke();
    if (!labels) return;
    context.fillStyle = INK;
    context.fillRect(to.x - 22, to.y - 24, 44, 16);
    context.fillStyle = PAPER;
    context.fillText(`${metres.toFixed(0)}${hit ? "" : "+"} m`, to.x, to.y - 15);
  });
}
