// The panel beside the picture: a new match, the races that are on, and the records.

import { ApiError, get, path } from "../api.js";
import { byId, childrenOf, complain, make, rebuild, show, write } from "../dom.js";
import { raceTitle } from "../format.js";
import { showBoards, showHistory, showTally } from "./records.js";
import { Setup } from "./setup.js";

/** @type {Record<string, string>} */
const PHASES = { waiting: "Waiting for drivers", countdown: "Starting", running: "Racing", paused: "Paused" };

export class Lobby {
  /** @type {LobbyInfo | null} */
  info = null; // null while the server cannot be reached
  /** @type {TrackInfo[]} */
  tracks = [];
  hasResults = false;
  setup = new Setup();
  #tabs = childrenOf("tabs");
  #tab = "setup";
  #raceGhost;

  /** @param {RaceGhost} raceGhost */
  constructor(raceGhost) {
    this.#raceGhost = raceGhost;
    for (const tab of this.#tabs) tab.onclick = () => this.#open(tab.dataset.tab);
    byId("board-track").onchange = () => showBoards(raceGhost).catch(complain);
    byId("older").onclick = () => showHistory({ older: true }).catch(complain);
  }

  /** The race to show when none has been asked for. */
  get backdrop() {
    return this.info?.featured ?? this.info?.races[0]?.id;
  }

  async refresh() {
    try {
      const info = await get("lobby");
      if (!this.info) await this.#meetServer();
      this.info = info;
      this.setup.offer(this.tracks, info.opponents);
      this.#showRaces(info.races);
      await this.#showRecords();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.info = null;
    }
    show(byId("offline"), !this.info);
  }

  /** Once, and again after each outage: a server that has restarted may have other tracks. */
  async #meetServer() {
    this.tracks = await get("tracks");
    this.hasResults = await showTally().then(
      () => true,
      (error) => error.code !== "not_found",
    );
    for (const tab of this.#tabs) show(tab, this.hasResults || !("stored" in tab.dataset));
    const names = this.tracks.map(({ name }) => name);
    rebuild(byId("board-track"), names, () => names.map((name) => new Option(name, name)));
  }

  /** @param {string} name */
  #open(name) {
    this.#tab = name;
    for (const tab of this.#tabs) {
      tab.ariaPressed = String(tab.dataset.tab === name);
      show(byId(`tab-${tab.dataset.tab}`), tab.dataset.tab === name);
    }
    if (name === "boards") byId("board-track").value = this.setup.request.track;
    this.#showRecords().catch(complain);
  }

  async #showRecords() {
    if (this.#tab === "boards") await Promise.all([showTally(), showBoards(this.#raceGhost)]);
    if (this.#tab === "history") await showHistory();
  }

  /** @param {RaceInfo[]} races */
  #showRaces(races) {
    write(byId("live-count"), races.length);
    const joinableFirst = races.toSorted((a, b) => Number(b.joinable) - Number(a.joinable));
    rebuild(byId("races"), races, () =>
      races.length ? joinableFirst.map(liveRace) : [make("li.dim", {}, "No race is on just now.")],
    );
  }
}

/** @param {RaceInfo} race */
function liveRace(race) {
  const about = make(
    "div",
    {},
    make("strong", {}, raceTitle(race)),
    make("p", {}, race.cars.map(({ name }) => name).join(", ")),
    make("small", {}, PHASES[race.phase]),
  );
  const link = make("a.button.small", { href: path`#race=${race.id}` }, race.joinable ? "Join" : "Watch");
  link.classList.toggle("primary", race.joinable);
  return make("li", {}, about, link);
}
