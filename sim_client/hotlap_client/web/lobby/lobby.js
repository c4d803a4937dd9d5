// The panel beside the picture: a new race, the races that are on, and the records.

import { ApiError, get, path } from "../api.js";
import { byId, childrenOf, complain, copyLink, make, rebuild, show, syncRows, write } from "../dom.js";
import { driver } from "../driver.js";
import { raceTitle } from "../format.js";
import { showBoards, showTally } from "./boards.js";
import { History } from "./history.js";
import { Setup } from "./setup.js";

/** @type {Record<string, string>} */
const PHASES = { waiting: "Waiting for drivers", countdown: "Starting", running: "Racing", paused: "Paused" };
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
const PATIENCE_MS = 8000;

export class Lobby {
  /** @type {LobbyInfo | null} */
  info = null; // null while the server cannot be reached
  /** @type {DriverInfo | null} */
  driver = null;
  /** @type {TrackInfo[]} */
  tracks = [];
  hasResults = false;
  setup = new Setup();
  #history = new History();
  #tabs = childrenOf("tabs");
  #tab = "setup";
  #run;

  /** @param {Run} run */
  constructor(run) {
    this.#run = run;
    for (const tab of this.#tabs) tab.onclick = () => this.#open(tab.dataset.tab);
    byId("board-track").onchange = () => showBoards(run).catch(complain);
    byId("rejoin").onclick = () => run("rejoin");
    byId("give-up").onclick = () => run("giveUp");
    byId("copy-driver").onclick = () => copyLink(byId("driver-link"));
    byId("setup").onsubmit = (event) => {
      event.preventDefault();
      run(event.submitter.getAttribute("value"));
    };
    // The browser can only point at a wrong field that is on the screen.
    byId("setup").addEventListener("invalid", () => this.#open("setup"), { capture: true });
  }

  /** The race to show when none has been asked for. */
  get backdrop() {
    return this.info?.featured ?? this.info?.races[0]?.id;
  }

  /** Where others reach this server. */
  get origin() {
    return (LOOPBACK.includes(location.hostname) && this.info?.invite_url) || location.origin;
  }

  /** Whether only this computer can. */
  get isPrivate() {
    return LOOPBACK.includes(new URL(this.origin).hostname);
  }

  /**
   * A short race on that track, or on the chosen one if this server lacks it.
   * @param {string | undefined} track @param {Pick<RaceSettings, "opponents" | "pupil">} field
   */
  settingsOn(track, field) {
    const offered = this.tracks.some(({ name }) => name === track);
    return { track: offered ? track : this.setup.settings.track, laps: 2, ...field };
  }

  /** What Enter does while nothing has the focus. */
  confirm() {
    if (this.info && this.#tab === "setup") byId("drive").click();
  }

  async refresh() {
    try {
      const info = await get("lobby", { patienceMs: PATIENCE_MS });
      if (!this.info) await this.#meetServer();
      this.driver = await get("driver");
      this.info = info;
      this.setup.offer(this.tracks, info);
      show(byId("to-garage"), info.garage);
      write(
        byId("garage-hint"),
        info.garage === "down" ? "is down; racing works as usual" : "clone yourself, and race your clone",
      );
      byId("garage-hint").className = info.garage ?? "";
      show(byId("seated"), this.driver.party);
      const link = `${this.origin}/#driver=${driver.key}`;
      if (byId("driver-link").value !== link) byId("driver-link").value = link;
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
    if (name === "boards") byId("board-track").value = this.setup.settings.track;
    if (name === "history") this.#history.open(Boolean(this.driver?.name));
    this.#showRecords().catch(complain);
  }

  async #showRecords() {
    if (this.#tab === "boards") await Promise.all([showTally(), showBoards(this.#run)]);
    if (this.#tab === "history") await this.#history.refresh();
  }

  /** @param {RaceInfo[]} races */
  #showRaces(races) {
    write(byId("live-count"), races.length);
    show(byId("no-races"), !races.length);
    const joinableFirst = races.toSorted((a, b) => Number(b.joinable) - Number(a.joinable));
    syncRows(byId("races"), joinableFirst, ({ id }) => id, liveRace);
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
