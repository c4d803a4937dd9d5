// A connection to a live race or a replay, and all that it has said. It redials by itself.

import { ApiError, path } from "../api.js";
import { Playout, TICK_RATE } from "./playout.js";

const VERSION = 1;
const ACK_EVERY = 10;
const REFUSED = 1008;
const REDIAL_MS = [250, 500, 1000, 2000];
// Silence is counted in looks and not in time, so a page that was itself held up blames nobody.
const LOOK_MS = 500;
const QUIET_LOOKS = { ping: 2, silent: 5, lost: 20 };

export const HISTORY_TICKS = 10 * TICK_RATE;

/** Events: `open`, `race` and `frame` as they come, and `refused` when it is over for good. */
export class Feed extends EventTarget {
  /** @type {Hello | null} */
  hello = null;
  /** @type {Frame | null} */
  frame = null;
  /** @type {Timeline | null} */
  timeline = null;
  /** @type {RaceUpdate | null} */
  update = null;
  link = "connecting"; // then "open", "lost" or "refused"
  /** @type {ApiError | null} */
  refusal = null;
  expectsSeat = false;
  /** @type {Frame[]} */
  history = []; // the frames of the last few seconds
  playout = new Playout();
  #url;
  /** @type {WebSocket} */
  #socket;
  #received = 0;
  #failures = 0;
  /** @type {number} */
  #redial;
  #quietLooks = 0;
  #looking = setInterval(() => this.#look(), LOOK_MS);

  /**
   * `kind` is "race" or "replay".
   * @param {string} kind @param {string} id
   */
  constructor(kind, id) {
    super();
    this.kind = kind;
    this.id = id;
    this.#url = location.origin.replace("http", "ws") + path`/ws/${kind}s/${id}?format=json`;
    this.#dial();
  }

  get race() {
    return this.update?.race ?? null;
  }

  /** The index of the viewer's own car. */
  get seat() {
    return this.update?.seat ?? null;
  }

  /** Whether what it has said is what is so now. */
  get live() {
    return this.link === "open" && this.#quietLooks < QUIET_LOOKS.silent;
  }

  /** Whether there is a picture: the list of cars and the frame change in separate messages. */
  get ready() {
    return Boolean(this.race) && this.frame?.cars.length === this.race.cars.length;
  }

  get over() {
    return ["finished", "cancelled"].includes(this.race?.phase);
  }

  /** @param {string} type @param {() => unknown} listener */
  on(type, listener) {
    this.addEventListener(type, listener);
  }

  /** @param {object} message */
  send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  close() {
    clearTimeout(this.#redial);
    clearInterval(this.#looking);
    this.#hangUp();
  }

  #hangUp() {
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
  }

  #look() {
    if (this.link !== "open" || !this.#received) return;
    if (++this.#quietLooks === QUIET_LOOKS.ping) this.send({ type: "ping" });
    if (this.#quietLooks < QUIET_LOOKS.lost) return;
    this.#hangUp();
    this.link = "lost";
    this.#dial();
  }

  #dial() {
    const socket = new WebSocket(this.#url);
    this.#socket = socket;
    this.#received = 0;
    socket.onopen = () => this.#tell("open");
    socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    socket.onclose = ({ code, reason }) => {
      if (code === REFUSED) {
        const [why, ...words] = reason.split(": ");
        return this.#refuse(new ApiError(words.join(": "), why));
      }
      this.link = "lost";
      const wait = REDIAL_MS[this.#failures++] ?? REDIAL_MS.at(-1);
      this.#redial = setTimeout(() => this.#dial(), wait);
    };
  }

  /** @param {Hello | RaceUpdate | Frame | Timeline} message */
  #hear(message) {
    this.#quietLooks = 0;
    switch (message.type) {
      case "hello":
        if (message.version !== VERSION) {
          return this.#refuse(new ApiError("the server has changed; reload the page", "invalid"));
        }
        this.hello ??= message;
        [this.link, this.#failures] = ["open", 0];
        break;
      case "race":
        if (this.expectsSeat && !message.known) return; // until the server has heard who we are
        this.update = message;
        break;
      case "timeline":
        this.timeline = message;
        break;
      case "frame":
        this.#keep(message);
        if (++this.#received % ACK_EVERY === 0) this.send({ type: "ack", frames: this.#received });
    }
    this.#tell(message.type);
  }

  /** @param {Frame} frame */
  #keep(frame) {
    const before = this.frame;
    const follows = before?.cars.length === frame.cars.length && frame.tick >= before.tick;
    if (!follows) this.history = [];
    if (!follows || frame.tick > before.tick) this.history.push(frame);
    while (this.history[0].tick < frame.tick - HISTORY_TICKS) this.history.shift();
    this.playout.add(frame, performance.now());
    this.frame = frame;
  }

  /** @param {ApiError} refusal */
  #refuse(refusal) {
    this.close();
    [this.link, this.refusal] = ["refused", refusal];
    this.#tell("refused");
  }

  /** @param {string} type */
  #tell(type) {
    this.dispatchEvent(new Event(type));
  }
}
