// What a driver who does not know the track needs to be told, and nothing while all is well.

import { shortest } from "../draw/maths.js";
import { COASTING_THROTTLE } from "./controls.js";

const REACTION_S = 0.45;
const BRAKING_SHARE = 0.8; // of what the car can do; turning in takes the rest

/**
 * `car` is as it is drawn, and `throttle` is the one that was last applied.
 * @param {Course} course @param {DrawnCar} car @param {number} throttle @param {CarParameters} parameters
 */
export function advice(course, car, throttle, parameters) {
  const here = course.indexAt(car.station);
  if (Math.abs(shortest(course.section(here).angle, car.angle)) > 0.6 * Math.PI) return "Wrong way";

  const braking = parameters.max_brake_mps2 * BRAKING_SHARE;
  const lookAhead = car.speed * REACTION_S + car.speed ** 2 / (2 * braking);
  let needed = Infinity;
  for (let step = 0; step < course.sections.length; step++) {
    const { station, bend, width } = course.section(here + step);
    const away = course.apart(station, car.station);
    if (away > lookAhead) break;
    // The width of the road lets a car take a wider arc than the centre line's.
    const limit = Math.sqrt(parameters.grip_mps2 * (1 / Math.abs(bend) + width / 2));
    const room = Math.max(away - car.speed * REACTION_S, 0);
    if (car.speed ** 2 > limit ** 2 + 2 * braking * room) needed = Math.min(needed, limit);
  }
  if (throttle * parameters.top_speed_mps <= needed) return "";
  return needed < COASTING_THROTTLE * parameters.top_speed_mps ? "Brake" : "Ease off";
}
