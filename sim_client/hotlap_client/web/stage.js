// The picture of a visit and everything that lies over it, brought up to date for each frame.

import { byId, childrenOf, make, rebuild, show } from "./dom.js";
import { clearArea } from "./draw/clear_area.js";
import { Scene } from "./draw/scene.js";
import { Surface } from "./draw/surface.js";
import { Minimap } from "./draw/track_map.js";
import { Calls } from "./hud/calls.js";
import { Cards } from "./hud/cards.js";
import { showInstruments } from "./hud/instruments.js";
import { ReplayBar } from "./hud/replay_bar.js";
import { showStandings } from "./hud/standings.js";
import { Telemetry } from "./hud/telemetry.js";

const TEXT_EVERY_MS = 95; // numbers that change faster cannot be read, and cost a layout each time

export class Stage {
  wholeTrack = false;
  telemetry = false;
  /** @type {{cars: DrawnCar[], followed: DrawnCar, camera: Camera} | null} */
  drawn = null; // the latest picture's cars, followed car and camera
  replayBar = new ReplayBar();
  #surface = new Surface(byId("scene"), { alpha: false });
  #minimap = new Minimap(byId("minimap"));
  #telemetry = new Telemetry();
  #calls = new Calls();
  /** @type {Scene | null} */
  #scene = null;
  /** @type {number | null} */
  #followed = null;
  /** @type {Area | null} */
  #clearArea = null;
  #lastMs = 0;
  #textMs = 0;

  #lobby;

  /** @param {Lobby} lobby @param {Run} run */
  constructor(lobby, run) {
    this.#lobby = lobby;
    this.cards = new Cards(lobby, run);
  }

  /** @param {Router} router @param {number} nowMs */
  draw(router, nowMs) {
    const { visit } = router;
    const seconds = Math.min((nowMs - this.#lastMs) / 1000, 1);
    this.#lastMs = nowMs;
    if (nowMs - this.#textMs > TEXT_EVERY_MS) {
      this.#textMs = nowMs;
      this.#showText(router);
    }
    if (!visit?.feed.ready) return;

    const { feed, course } = visit;
    if (this.#scene?.course !== course) this.#scene = new Scene(this.#surface, course, feed.hello.setting);
    if (this.#followed !== visit.followed) this.#scene.cut();
    this.#followed = visit.followed;
    const cars = visit.cars(nowMs, seconds);
    const followed = cars[visit.followed];
    // A driver knows which car is theirs, and its tag would hide the road.
    const driving = visit.followed === feed.seat && feed.frame.tick > 0 && !this.wholeTrack;
    this.#scene.draw({
      ...{ cars, followed, seconds, contact: feed.race.contact, untagged: driving && followed },
      wholeTrack: this.wholeTrack && Boolean(this.#clearArea),
      clearArea: this.#clearArea,
      rays: this.telemetry,
      lifted: visit.isReplay,
    });
    this.#minimap.draw(course, cars, followed);
    this.#calls.update(visit, followed, this.#scene, nowMs);
    this.drawn = { cars, followed, camera: this.#scene.camera };
  }

  /** @param {Router} router */
  #showText(router) {
    const [{ visit, home }, lobby] = [router, this.#lobby];
    const { feed, seat } = visit ?? {};
    this.cards.update(router);
    const card = this.cards.shown;
    show(byId("hud"), feed?.ready);
    show(byId("idle"), !feed?.ready && !card);
    byId("idle").dataset.waiting = String(Boolean(visit) || !lobby.info);
    if (!feed?.ready) return;
    byId("hud").inert = Boolean(card);

    const driving = Boolean(seat?.driving);
    show(byId("telemetry"), this.telemetry);
    show(byId("replay-bar"), feed.timeline);
    show(byId("minimap"), !this.wholeTrack);
    show(byId("pads"), driving && !card);
    /** @type {Record<string, unknown>} */
    const offered = {
      ...{ record: driving, pause: feed.update.can_pause, escape: !home, watch: home },
      ...{ next: feed.race.cars.length > 1, fight: !home && !driving && feed.race.cars.length > 2 },
      stop: visit.isExhibition && !feed.over && !home,
      join: visit.spectating,
    };
    /** @type {Record<string, boolean>} */
    const pressed = {
      record: feed.update.recording,
      camera: this.wholeTrack,
      telemetry: this.telemetry,
      fight: Boolean(visit.director),
    };
    for (const tool of childrenOf("tools")) {
      const { command } = tool.dataset;
      show(tool, command in offered ? offered[command] : true);
      if (command in pressed && tool.ariaPressed !== String(pressed[command])) {
        tool.ariaPressed = String(pressed[command]);
      }
    }
    const { notices } = feed.race;
    rebuild(byId("notices"), notices, () => notices.map((notice) => make("li", {}, notice)));
    showStandings(visit);
    showInstruments(visit);
    if (this.telemetry) this.#telemetry.update(visit);
    if (feed.timeline) this.replayBar.update(visit, lobby.hasResults);
    this.#clearArea = this.wholeTrack ? this.#findClearArea(visit.course) : null;
  }

  /** @param {Course} course */
  #findClearArea(course) {
    const stage = byId("stage").getBoundingClientRect();
    const panels = [...byId("hud").querySelectorAll(".panel, #tools, #pads button")]
      .map((panel) => panel.getBoundingClientRect())
      .filter(({ width }) => width);
    return clearArea(course, stage, panels);
  }
}
