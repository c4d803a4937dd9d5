// What a new clone is to learn from, and how.

import { get, path } from "../api.js";
import { button, byId, complain, make, syncRows, write } from "../dom.js";
import { download } from "../download.js";
import { count, when } from "../format.js";
import { preferences } from "../memory.js";

const REMEMBERED = 100; // races that were left out

export class Lesson {
  enough = false;
  #form = byId("lesson");
  #asked = 0;

  /** The body of a request for a clone. */
  get request() {
    const fields = new FormData(this.#form);
    const options = {
      hidden: String(fields.get("hidden")).split(",").map(Number),
      epochs: Number(fields.get("epochs")),
      smoothing: Number(fields.get("smoothing")),
      resampling: fields.has("resampling"),
      recovery: fields.has("recovery"),
    };
    return { left_out: this.#leftOut, options };
  }

  /** @returns {string[]} */
  get #leftOut() {
    return preferences.get("left out") ?? [];
  }

  async refresh() {
    const turn = ++this.#asked;
    /** @type {Driving} */
    const { races, seconds, enough, advice } = await get(
      `garage/driving?${new URLSearchParams(this.#leftOut.map((race) => ["left_out", race]))}`,
    );
    if (turn !== this.#asked) return;
    this.enough = enough;
    byId("clone-me").disabled = !enough;
    const used = races.filter((race) => race.used).length;
    write(byId("driving"), `${Math.floor(seconds)} s of your driving, from ${count(used, "race")}. ${advice}`);
    syncRows(
      byId("driven-races"),
      races,
      ({ race }) => race,
      (race) => this.#row(race),
    );
  }

  /** @param {DrivenRace} driven */
  #row({ race, track, finished_at, seconds, corrected, used }) {
    const box = /** @type {HTMLInputElement} */ (make("input", { type: "checkbox", checked: used }));
    // A race that is not used although it was not left out is beyond the most that a clone takes.
    box.disabled = !used && !this.#leftOut.includes(race);
    box.onchange = () => {
      const others = this.#leftOut.filter((other) => other !== race).slice(-REMEMBERED);
      preferences.set("left out", box.checked ? others : [...others, race]);
      this.refresh().catch(complain);
    };
    const about = `${track}, ${Math.floor(seconds)} s${corrected ? " of corrections" : ""} `;
    const save = () => download(path`garage/driving/${race}`).catch(complain);
    return make(
      "li",
      {},
      make("label.check", {}, box, about, make("small", {}, when(finished_at))),
      button(".small", "Demo", save),
    );
  }
}
