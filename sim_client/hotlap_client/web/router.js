// The address says where we are: the lobby, `#party=ID`, `#race=ID`, `#replay=ID`, `#garage` or `#class`.

import { ApiError, get, path } from "./api.js";
import { byId, show, toast } from "./dom.js";
import { driver, isKey } from "./driver.js";
import { preferences, session } from "./memory.js";
import { Visit } from "./race/visit.js";

const RETRY_MS = 2000;

export class Router {
  /** @type {Visit | null} */
  visit = null;
  home = true;
  /** @type {string | null} */
  trouble = null; // why the address leads nowhere
  /** @type {string | null} */
  readyFor = null; // a race that was asked for with "go"
  /** @type {Record<string, {open(options: {cloning: boolean}): unknown, close(): void}>} */
  sheets = {}; // pages of their own, by the word that leads there
  /** @type {string | null} */
  sheet = null;
  #lobby;
  #controls;
  #routes = 0;
  #watchingModels = false; // then, if their race is gone, another will do

  /** @param {Lobby} lobby @param {Controls} controls */
  constructor(lobby, controls) {
    this.#lobby = lobby;
    this.#controls = controls;
    addEventListener("hashchange", () => {
      this.#watchingModels = false;
      this.route();
    });
  }

  /** @param {string} hash @param {{replace?: boolean}} [options] */
  go(hash, { replace = false } = {}) {
    history[replace ? "replaceState" : "pushState"](null, "", hash || location.pathname);
    return this.route();
  }

  /** Goes to wherever the driver with this key belongs. @param {string} [key] */
  async goToSeat(key = driver.key) {
    /** @type {DriverInfo} */
    const { party } = await get("driver", { token: key });
    if (!party) return false;
    if (key !== driver.key) session.set(`key ${party}`, key);
    await this.go(path`#party=${party}`, { replace: !this.sheet && location.hash !== "" });
    return true;
  }

  async route() {
    // A link that is typed, or pasted from a sentence, often gains a slash or a full stop.
    const link = new URLSearchParams(location.hash.slice(1).replace(/[^\w-]+$/, ""));
    const turn = ++this.#routes;
    try {
      const arrive = await this.#resolve(link);
      if (turn === this.#routes) await arrive();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (turn !== this.#routes) return;
      const final = error.code === "not_found";
      this.#show(null, false, final ? error.message : `${error.message}; trying again`);
      if (!final) setTimeout(() => turn === this.#routes && this.route(), RETRY_MS);
    }
  }

  /** Also finds a race to show when there is none, as after a restart of the server. */
  async refreshLobby() {
    await this.#lobby.refresh();
    const [feed, next] = [this.visit?.feed, this.#lobby.backdrop];
    if (!next || next === feed?.id) return;
    const gone = feed?.link === "refused";
    if (this.home && (!feed || gone || feed.over)) this.#show(new Visit("race", next), true);
    else if (gone && this.#watchingModels) this.go(path`#race=${next}`, { replace: true });
  }

  /**
   * Asks the server what the link means. Returns what then takes us there.
   * @param {URLSearchParams} link @returns {Promise<() => unknown>}
   */
  async #resolve(link) {
    const [party, race, replay, seat] = ["party", "race", "replay", "seat"].map((name) => link.get(name));
    if (link.get("driver")) {
      await adopt(link.get("driver"));
      return () => this.go("", { replace: true });
    }
    const sheet = Object.keys(this.sheets).find((name) => link.has(name));
    if (sheet) {
      return () => {
        this.#show(null);
        history.replaceState(null, "", `#${sheet}`); // so that a reload does not clone again
        this.sheet = sheet;
        show(byId(sheet), true);
        return this.sheets[sheet].open({ cloning: link.get(sheet) === "clone" });
      };
    }
    if (party) return this.#findParty(party);
    if (replay) {
      const [car, lap, tick] = ["car", "lap", "tick"].map((name) =>
        /^\d+$/.test(link.get(name)) ? Number(link.get(name)) : null,
      );
      return () => this.#show(new Visit("replay", replay, { car, lap, tick }));
    }
    if (race && seat) {
      return async () => {
        if (isKey(seat) && (await this.goToSeat(seat))) return;
        toast("That link holds no seat now, so you watch");
        await this.go(path`#race=${race}`, { replace: true });
      };
    }
    if (race) {
      const own = (await get("driver")).party;
      if (own && (await get(path`parties/${own}`)).race === race) {
        return () => this.go(path`#party=${own}`, { replace: true });
      }
      return () => this.#show(new Visit("race", race));
    }
    return () => {
      this.#show(null, true);
      return this.refreshLobby();
    };
  }

  /** @param {string} party */
  async #findParty(party) {
    const key = session.get(`key ${party}`) ?? driver.key;
    try {
      /** @type {Invitation} */
      const { race, member } = await get(path`parties/${party}`, { token: key });
      if (!member) return () => this.#show(new Visit("race", race, { invitation: party }));
      const seat = { party, key, ready: race === this.readyFor, controls: this.#controls };
      return () => this.#show(new Visit("race", race, { seat }));
    } catch (error) {
      // What is left of a party is its last race, if that was stored.
      const last = preferences.get("last race");
      if (error.code !== "not_found" || last?.party !== party) throw error;
      return () => this.#show(new Visit("race", last.race, { key }));
    }
  }

  /** @param {Visit | null} visit @param {boolean} [home] @param {string | null} [trouble] */
  #show(visit, home = false, trouble = null) {
    const moved = !(home && this.home); // else only the backdrop changes
    if (moved && document.activeElement instanceof HTMLElement) document.activeElement.blur();
    this.visit?.close();
    if (this.sheet && visit?.isReplay) session.set("back", { replay: visit.feed.id, to: `#${this.sheet}` });
    if (this.sheet) show(byId(this.sheet), false);
    this.sheets[this.sheet]?.close();
    this.sheet = null;
    Object.assign(this, { visit, home, trouble });
    document.body.classList.toggle("home", home);
    if (!visit) return;
    if (visit.seat) this.readyFor = null;
    visit.seat?.wheel.take();
    const { feed, seat, invitation } = visit;
    let following = false;
    feed.on("race", () => {
      this.#watchingModels = !(home || visit.isReplay || visit.isExhibition || feed.race.cars.some((car) => car.human));
      if (seat && feed.race.stored) preferences.set("last race", { party: seat.party, race: feed.id });
      const next = seat ? feed.update.go_to : feed.over && feed.race.next_race;
      const dropped = seat && !feed.update.party;
      if (!(next || dropped) || following || visit.travelling) return;
      following = true;
      if (dropped) toast("You are no longer in this party");
      if (seat || invitation) this.route();
      else if (home) this.#show(new Visit("race", next), true);
      else this.go(path`#race=${next}`, { replace: true });
    });
    feed.on("refused", () => {
      if (!seat || !["no_seat", "not_found"].includes(feed.refusal.code)) return;
      if (feed.refusal.code === "no_seat") toast("You are no longer in this party");
      if (feed.frame?.tick) preferences.set("last race", { party: seat.party, race: feed.id });
      this.route();
    });
  }
}

/** Becomes the driver of a link from another device. @param {string} key */
async function adopt(key) {
  if (!isKey(key)) return toast("That link is incomplete; copy it again");
  if (key === driver.key) return;
  /** @type {DriverInfo[]} */
  const [present, wanted] = await Promise.all([get("driver"), get("driver", { token: key })]);
  const question =
    `This browser has raced as ${present.name}. Go on as ${wanted.name ?? "the link's driver"} instead? ` +
    `Only ${present.name}'s own link leads back to those laps and demos.`;
  if (present.name && !confirm(question)) return;
  driver.key = key;
  if (wanted.name) driver.typedName = wanted.name;
  toast(`You go on as ${driver.seat.driver}`);
}
