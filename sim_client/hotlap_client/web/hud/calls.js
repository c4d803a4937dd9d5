// The big words over the track: the countdown, crashes, laps and advice.

import { byId, show, write } from "../dom.js";
import { lapTime, signed } from "../format.js";
import { advice } from "../race/advice.js";
import { TICK_RATE } from "../race/playout.js";

const GO_TICKS = 45;
const KEYS_SHOWN_TICKS = 4 * TICK_RATE;
const NEWS_MS = { crash: 900, lap: 2600 };
const SHAKE = [{ translate: "0" }, { translate: "-7px 4px" }, { translate: "5px -3px" }, { translate: "0" }];
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Calls {
  /** @type {{feed?: Feed, followed?: number, tick?: number, car?: CarFrame}} */
  #before = {};
  /** @type {{kind?: string, text?: string, until: number}} */
  #news = { until: 0 };

  /**
   * Call for each picture. `car` is the followed one as it is drawn.
   * @param {Visit} visit @param {DrawnCar} car @param {Scene} scene @param {number} nowMs
   */
  update(visit, car, scene, nowMs) {
    const { feed, seat, followed } = visit;
    const { race, frame } = feed;
    this.#noteEvents(visit, car, scene, nowMs);

    const driving = Boolean(seat) && followed === feed.seat && seat.driving;
    let [kind, text] = ["", ""];
    if (!feed.live) text = "";
    else if (race.phase === "countdown" && frame.countdown_s > 0) {
      [kind, text] = ["count", String(Math.ceil(frame.countdown_s))];
    } else if (race.phase === "running" && frame.tick < GO_TICKS) [kind, text] = ["count go", "Go!"];
    else if (nowMs < this.#news.until) ({ kind, text } = this.#news);
    else if (driving && race.phase === "running" && !race.cars[followed].pupil) {
      const throttle = frame.cars[followed].action[1];
      [kind, text] = ["advice", advice(visit.course, car, throttle, feed.hello.setting.car)];
    }
    const call = byId("call");
    if (call.className !== kind) call.className = kind;
    write(call, text);

    const starting = ["countdown", "running"].includes(race.phase) && frame.tick < KEYS_SHOWN_TICKS;
    const note = this.#note(visit);
    show(byId("key-hint"), driving && starting && !note);
    write(byId("note"), note);
  }

  /** @param {Visit} visit */
  #note({ feed, seat, followed }) {
    if (feed.link === "lost" && !feed.over) return "The connection is lost. Trying again…";
    if (feed.link === "open" && !feed.live) return "The server does not answer. Waiting for it…";
    if (!seat?.driving || feed.race.phase === "waiting") return "";
    if (followed !== feed.seat) return `You are watching ${feed.race.cars[followed].name}, not your own car`;
    if (!feed.race.cars[followed].pupil) return "";
    return seat.wheel.handsOn ? "You have the wheel" : "The model is driving. Steer to correct it.";
  }

  /** @param {Visit} visit @param {DrawnCar} drawn @param {Scene} scene @param {number} nowMs */
  #noteEvents(visit, drawn, scene, nowMs) {
    const { feed, followed } = visit;
    const [before, { tick, cars }] = [this.#before, feed.frame];
    const car = cars[followed];
    this.#before = { feed, followed, tick, car };
    // After a seek or a change of car, a higher count is no news.
    const follows = tick > before.tick && (!visit.isReplay || tick - before.tick < TICK_RATE);
    if (before.feed !== feed || before.followed !== followed) this.#news.until = 0;
    else if (follows && car.crashes > before.car.crashes) {
      this.#news = { kind: "crash", text: "Crash", until: nowMs + NEWS_MS.crash };
      scene.sparks.strike(drawn, 50);
      if (!calm.matches) byId("scene").animate(SHAKE, 220);
    } else if (follows && car.contacts > before.car.contacts) scene.sparks.strike(drawn, 20);
    else if (follows && car.lap > before.car.lap && car.status === "running") {
      const best = car.lap > 1 && car.last_lap_s === car.best_lap_s ? " · your best" : "";
      const last = car.lap + 1 === feed.race.laps ? " · final lap" : "";
      const gap = visit.ghost ? ` · ${signed(car.last_lap_s - visit.ghost.lapSeconds)}` : best;
      const text = lapTime(car.last_lap_s) + (followed === feed.seat ? gap : "") + last;
      this.#news = { kind: "lap", text, until: nowMs + NEWS_MS.lap };
    }
  }
}
