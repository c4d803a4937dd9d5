// The lobby's form for a new race. It is remembered, so Drive always means "the same again".

import { byId, show, write } from "../dom.js";
import { driver } from "../driver.js";
import { count } from "../format.js";
import { preferences } from "../memory.js";
import { Exhibition } from "./exhibition.js";
import { RaceForm } from "./race_form.js";

export class Setup {
  #form = new RaceForm(byId("setup"), byId("setup-fields"));
  #exhibition = new Exhibition();
  /** @type {RaceSettings | null} */
  #first = null; // what one who has chosen nothing was offered

  constructor() {
    byId("name").oninput = () => (driver.typedName = byId("name").value);
    byId("setup-fields").addEventListener("input", () => {
      preferences.set("match", this.settings);
      this.#describe();
    });
  }

  get settings() {
    return this.#form.settings;
  }

  /** The same race for the models that are to be watched. */
  get exhibition() {
    return { ...this.settings, opponents: this.#exhibition.opponents, pupil: /** @type {null} */ (null) };
  }

  /**
   * Offers what the server has now. Guests come and go, and the choices made so far stay.
   * @param {TrackInfo[]} tracks @param {LobbyInfo} lobby
   */
  offer(tracks, { opponents, budget_ms }) {
    if (byId("name").value !== driver.typedName) byId("name").value = driver.typedName;
    if (!this.#form.offer(tracks, opponents)) return;
    this.#form.fill(preferences.get("match") ?? this.#first ?? {});
    if (this.settings.opponents.length) this.#first ??= this.settings;
    this.#exhibition.offer(opponents, budget_ms);
    show(byId("exhibition"), opponents.length);
    byId("drive").disabled = false;
    this.#describe();
  }

  /** @param {RaceSettings} settings */
  choose({ track, laps, opponents, contact, pupil }) {
    preferences.set("match", { track, laps, opponents, contact, pupil });
    this.#form.fill(preferences.get("match"));
    this.#describe();
  }

  #describe() {
    const { track, laps, opponents, pupil } = this.settings;
    const [first] = opponents;
    const rivals = opponents.length > 1 ? count(opponents.length, "model") : first && `${first.name} (${first.pace})`;
    const who = pupil ? `correcting ${pupil}` : rivals ? `against ${rivals}` : "practice";
    write(byId("drive-detail"), `${track} · ${count(laps, "lap")} · ${who}`);
  }
}
