// A member's place at one race of their party: the key, the wheel, the demo and the ghost to beat.

import { get, path, request } from "../api.js";
import { toast } from "../dom.js";
import { offerDemo } from "./demo.js";
import { Wheel } from "./wheel.js";

const FAREWELL_MS = 1500;

export class Seat {
  /** @type {GhostLap | null} */
  ghost = null;
  leaving = false; // they are being asked if they mean it
  #feed;
  #ready;
  #met = false;
  #offered = false;

  /** @param {Feed} feed @param {SeatOptions} options */
  constructor(feed, { party, key, ready, controls }) {
    this.#feed = feed;
    this.#ready = ready;
    this.party = party;
    this.key = key;
    this.wheel = new Wheel(feed, controls);
    feed.on("open", () => {
      feed.send({ type: "sit", token: key });
      if (this.#ready && !document.hidden) this.command("ready");
    });
    feed.expectsSeat = true;
    feed.on("race", () => this.#hear(feed.update));
    // The server of a single race does not outlast it, so the demo is fetched at the flag.
    feed.on("frame", () => feed.update?.card?.kind === "result" && this.#offerDemo());
  }

  /** This person's car in the latest frame, if they have one in this race. */
  get car() {
    return this.#feed.frame?.cars[this.#feed.seat];
  }

  get driving() {
    return this.car?.status === "running" && !this.#feed.over;
  }

  get recordedTicks() {
    return this.car?.recorded_ticks ?? 0;
  }

  /** @param {string} type */
  command(type) {
    this.#feed.send({ type });
  }

  /** @param {boolean} ready */
  setReady(ready) {
    this.#ready = ready;
    this.command(ready ? "ready" : "unready");
  }

  /** Nobody races, or is started, while they look at something else. @param {boolean} hidden */
  noteHidden(hidden) {
    if (hidden && this.#feed.update?.can_pause) this.command("pause");
    if (this.#ready) this.command(hidden ? "unready" : "ready");
  }

  /** Leaves the party. A server that cannot be told drops the member in time. */
  async leave() {
    this.#offerDemo();
    this.#feed.close();
    const options = { method: "DELETE", token: this.key, patienceMs: FAREWELL_MS };
    await request(path`parties/${this.party}/members/me`, options).catch(() => {});
  }

  /** Goes elsewhere, and stays a member. @param {boolean} forGood whether this race is left behind */
  release(forGood) {
    if (this.#feed.update?.can_pause) this.command("pause");
    if (forGood || !this.driving) this.#offerDemo();
    this.wheel.release();
  }

  #offerDemo() {
    if (this.#offered || !this.#feed.live || !this.recordedTicks) return;
    this.#offered = true;
    offerDemo(this.#feed.id, this.key);
  }

  /** @param {RaceUpdate} update */
  #hear({ race, seat, party, news, leave_warning }) {
    if (news.length) toast(news.join(". "));
    this.leaving &&= Boolean(leave_warning);
    this.#ready ||= race.phase === "waiting" && Boolean(race.cars[seat]?.ready) && !this.#met;
    if (this.#met || !party) return;
    this.#met = true;
    if (race.cars[seat]?.pupil && ["waiting", "countdown"].includes(race.phase)) this.command("record");
    const lap = party.settings?.ghost;
    if (!lap || party.settings.track !== race.track) return;
    get(path`results/${lap.race}/ghost?car=${lap.car}&lap=${lap.lap}`).then(
      (ghost) => (this.ghost = ghost),
      (error) => toast(`No ghost: ${error.message}`),
    );
  }
}
