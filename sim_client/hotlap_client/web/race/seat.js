// A person's place in a live race: the token, the wheel, the demo and the ghost to beat.

import { get, path, post } from "../api.js";
import { complain, toast } from "../dom.js";
import { tickets } from "../memory.js";
import { Demo } from "./demo.js";
import { Wheel } from "./wheel.js";

export class Seat {
  /** @type {GhostLap | null} */
  ghost = null;
  #feed;
  #wasDone = false;

  /**
   * `ticket` has the token, and perhaps `ready`, `record`, the match's `request`, and a `ghost`.
   * @param {Feed} feed @param {Ticket} ticket @param {Controls} controls
   */
  constructor(feed, ticket, controls) {
    this.#feed = feed;
    this.ticket = ticket;
    this.wheel = new Wheel(feed, controls);
    this.demo = new Demo(feed, ticket.token);
    feed.on("open", () => {
      feed.send({ type: "sit", token: ticket.token });
      if (ticket.ready) this.command("ready");
      if (ticket.record && !feed.frame) this.command("record");
    });
    // The server of a single race does not outlast it, so the demo is fetched at the flag.
    feed.on("frame", () => {
      if (this.done && !this.#wasDone) this.demo.save().catch(complain);
      this.#wasDone = this.done;
    });
    if (ticket.ghost) {
      const { race, car, lap } = ticket.ghost;
      get(path`results/${race}/ghost?car=${car}&lap=${lap}`).then(
        (ghost) => (this.ghost = ghost),
        (error) => toast(`No ghost: ${error.message}`),
      );
    }
  }

  /** This person's car in the latest frame, once the server has confirmed the seat. */
  get car() {
    return this.#feed.frame?.cars[this.#feed.seat];
  }

  get done() {
    return Boolean(this.car) && (this.car.status !== "running" || this.#feed.over);
  }

  get canPause() {
    const { race } = this.#feed;
    const alone = race?.cars.filter((car) => car.human).length === 1;
    return alone && !this.done && ["running", "paused"].includes(race.phase);
  }

  /** @param {string} type */
  command(type) {
    this.#feed.send({ type });
  }

  /** Whether it is all right to go: the demo is saved, or its driver has let it go. */
  async settle() {
    if (this.#feed.race?.phase === "running" && this.canPause) this.command("pause");
    try {
      await this.demo.save();
      return true;
    } catch (error) {
      return confirm(`Your demo could not be saved: ${error.message}. Go on without it?`);
    }
  }

  /** Returns the id of the next race. */
  async rematch() {
    const { race } = await post(path`races/${this.#feed.id}/rematch`, { token: this.ticket.token });
    tickets.set(race, { ...this.ticket, ready: true });
    return race;
  }

  leave() {
    this.command("leave");
    this.wheel.release();
  }
}
