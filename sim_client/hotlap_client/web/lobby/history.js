// Past races: the driver's own, those of any person, or all.

import { get, path } from "../api.js";
import { button, byId, complain, make, show, syncRows } from "../dom.js";
import { driver } from "../driver.js";
import { lapTime, raceTitle, when } from "../format.js";
import { preferences } from "../memory.js";
import { downloadDemo } from "../race/demo.js";

const PAGE = 20;
const LISTED_CARS = 5; // and the driver's own
const LISTED_LAPS = 10;

export class History {
  /** @type {StoredRace[]} */
  #races = [];
  #filters = [...byId("whose").querySelectorAll("input")];
  #whose = "";
  #loading = Promise.resolve();
  #pressed = false;

  constructor() {
    byId("whose").onchange = () => {
      preferences.set("history", this.#filters.find(({ checked }) => checked).value);
      this.open(true);
      this.refresh().catch(complain);
    };
    byId("older").onclick = async () => {
      if (this.#pressed) return;
      this.#pressed = true;
      await this.#inTurn(true).catch(complain);
      this.#pressed = false;
    };
  }

  /** @param {boolean} hasRaced */
  open(hasRaced) {
    const whose = preferences.get("history") ?? (hasRaced ? "mine" : "all");
    for (const filter of this.#filters) filter.checked = filter.value === whose;
    if (whose !== this.#whose) [this.#whose, this.#races] = [whose, []];
  }

  /** Adds the races that have ended since the last call. */
  refresh() {
    return this.#inTurn(false);
  }

  /** Each load builds on the one before. @param {boolean} older */
  #inTurn(older) {
    const load = () => this.#load(older && this.#races.length > 0);
    this.#loading = this.#loading.then(load, load);
    return this.#loading;
  }

  /** @param {boolean} older */
  async #load(older) {
    const [whose, known] = [this.#whose, this.#races];
    const before = older ? path`&before=${known.at(-1).finished_at}` : "";
    /** @type {StoredRace[]} */
    const page = await get(path`results?limit=${PAGE}&whose=${whose}` + before);
    if (whose !== this.#whose) return;
    const joinsUp = older || (page.length === PAGE && known.some(({ id }) => id === page.at(-1).id));
    const unlisted = known.filter((race) => joinsUp && !page.some(({ id }) => id === race.id));
    const kept = unlisted.filter((race) => older || race.finished_at < page.at(-1).finished_at);
    this.#races = older ? [...kept, ...page] : [...page, ...kept];
    syncRows(byId("history"), this.#races, ({ id }) => id, pastRace);
    show(byId("no-history"), !this.#races.length);
    if (older || !kept.length) show(byId("older"), page.length === PAGE);
  }
}

/** @param {StoredRace} race */
function pastRace(race) {
  const order = race.cars.toSorted((a, b) => a.position - b.position);
  const listed = order.filter((car, at) => at < LISTED_CARS || car.mine);
  const more = order.length - listed.length;
  const remark = race.under_way ? "still under way" : race.ended_because;
  const about = make(
    "div",
    {},
    make("strong", {}, raceTitle(race)),
    ...listed.map((car) => carLine(car, race)),
    make("small", {}, [more && `${more} more`, when(race.finished_at), remark].filter(Boolean).join(" · ")),
  );
  const own = race.cars.findIndex(({ mine }) => mine);
  const href = path`#replay=${race.id}` + (own < 0 ? "" : `&car=${own}`);
  const seconds = race.cars[own]?.recorded_s;
  const save = () => downloadDemo(race.id, driver.key).catch(complain);
  const links = make(
    "div.links",
    {},
    make("a.button.small", { href, ariaLabel: `Replay of ${raceTitle(race)}` }, "Replay"),
    seconds ? button(".small", `Demo ${Math.ceil(seconds)} s`, save) : null,
  );
  return make("li", {}, about, links);
}

/** @param {StoredCar} car @param {StoredRace} race */
function carLine({ name, position, status, time_s, laps_s, mine }, race) {
  const fate = race.under_way && status === "running" ? "is racing" : "did not finish";
  const text = time_s ? `${position}. ${name} ${lapTime(time_s)}` : `${name} ${fate}`;
  const times =
    laps_s.length > LISTED_LAPS
      ? `best lap ${lapTime(Math.min(...laps_s))}`
      : `laps ${laps_s.map((seconds) => lapTime(seconds)).join(", ")}`;
  return make(mine ? "p.mine" : "p", {}, text, laps_s.length && race.laps > 1 ? make("small", {}, times) : null);
}
