// Sends a driver's input, and works out the part of a turn that is still on its way.

import { clamp, mix } from "../draw/maths.js";
import { TICK_RATE } from "./playout.js";

const REPEAT_MS = 100; // an input holds for half a second
const SHORTEST_GAP_MS = 8; // between polled inputs, however fast the display
const LONGEST_LEAD_S = 0.25;
const KEPT_MS = 1000;

/**
 * The picture is a round trip and a tick old. Turning the drawn car by the steering that has been
 * sent since makes it answer at once. Its place is always the server's, so it never has to jump back.
 * @param {SentInput[]} sent @param {number} nowMs @param {number} roundTripMs
 * @param {{steering: number, speed: number, asked: number, pupil: boolean}} car @param {CarParameters} parameters
 */
export function turnToCome(sent, nowMs, roundTripMs, { steering, speed, asked, pupil }, parameters) {
  const lead = Math.min(roundTripMs / 1000 + 1 / TICK_RATE, LONGEST_LEAD_S);
  const steps = Math.ceil(lead * TICK_RATE * 2);
  const reach = (parameters.steer_rate_per_s * lead) / steps;
  const curvature = Math.min(parameters.grip_mps2 / speed ** 2, parameters.max_curvature_per_m);
  let turn = 0;
  for (let step = steps - 1; step >= 0; step--) {
    const input = sent.findLast(({ at }) => at <= nowMs - (1000 * lead * step) / steps);
    const ours = input && (input.hands_on || !pupil);
    steering = clamp(ours ? input.steer : asked, steering - reach, steering + reach);
    turn -= (steering * curvature * speed * lead) / steps;
  }
  return { steering, turn };
}

export class Wheel {
  #feed;
  #controls;
  /** @type {SentInput[]} */
  #sent = [];
  /** @type {number | null} */
  #roundTripMs = null; // from sending an input to the first frame that it has moved
  #timedId = 0;
  // Ids go on rising after a reload, so a frame never seems to answer an input not yet sent.
  #id = Date.now();
  /** @type {number} */
  #timer;

  /** @param {Feed} feed @param {Controls} controls */
  constructor(feed, controls) {
    this.#feed = feed;
    this.#controls = controls;
    feed.on("frame", () => this.#timeRoundTrip());
  }

  /** Call once the wheel of the race before has been released. */
  take() {
    this.#controls.onchange = () => this.#send();
    this.#timer = setInterval(() => this.#send(), REPEAT_MS);
  }

  get handsOn() {
    return this.#sent.at(-1)?.hands_on ?? false;
  }

  /** Call for each picture: a gamepad has no events. */
  poll() {
    const [last, { steer, throttle }] = [this.#sent.at(-1), this.#controls.read()];
    if (!last || performance.now() - last.at < SHORTEST_GAP_MS) return;
    if (steer !== last.steer || throttle !== last.throttle) this.#send();
  }

  /**
   * `car` is the driver's own, as it is drawn.
   * @param {{steering: number, speed: number}} car @param {CarParameters} parameters
   */
  anticipate({ steering, speed }, parameters) {
    const { frame, race, seat } = this.#feed;
    const car = { steering, speed, asked: frame.cars[seat].action[0], pupil: race.cars[seat].pupil };
    return turnToCome(this.#sent, performance.now(), this.#roundTripMs ?? 0, car, parameters);
  }

  release() {
    clearInterval(this.#timer);
    this.#controls.onchange = null;
  }

  #send() {
    if (this.#feed.seat === null || this.#feed.over) return;
    const [input, at] = [{ ...this.#controls.read(), id: ++this.#id }, performance.now()];
    if (document.hidden) input.throttle = 0; // nobody is looking at the road
    this.#feed.send({ type: "input", ...input });
    this.#sent = [...this.#sent.filter((old) => at - old.at < KEPT_MS), { ...input, at }];
  }

  #timeRoundTrip() {
    const id = this.#feed.frame.cars[this.#feed.seat]?.input_id;
    const input = id !== this.#timedId && this.#sent.find((sent) => sent.id === id);
    if (!input) return;
    const ms = performance.now() - input.at;
    this.#roundTripMs = mix(this.#roundTripMs ?? ms, ms, 0.1);
    this.#timedId = id;
  }
}
