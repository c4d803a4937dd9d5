// The fields that describe a race: in the lobby, and on the card with which a host changes the next.

import { byId, make, rebuild, show, syncRows, write } from "../dom.js";
import { trackPicture } from "../draw/track_map.js";

// Just coasting loses to this one, and a few crashes are forgiven. A win leads on to medium.
const FIRST_OPPONENT = { name: "td3", pace: "easy" };
const FIRST_LAPS = 2;
const OWN_ROWS = 3; // the latest of one's own models
const OFF = "off";
const PACES = ["easy", "medium", "full"];

export class RaceForm {
  #form;
  /** @type {TrackInfo[]} */
  #tracks = [];
  /** @type {OpponentInfo[]} */
  #opponents = [];

  /** @param {HTMLFormElement} form @param {HTMLElement} slot */
  constructor(form, slot) {
    this.#form = form;
    slot.replaceChildren(byId("race-fields").content.cloneNode(true));
    slot.oninput = () => write(this.#part("absent"), "");
    const more = /** @type {HTMLSelectElement} */ (this.#part("more-opponents"));
    more.oninput = () => {
      const { settings } = this;
      this.fill({ ...settings, opponents: [...settings.opponents, { name: more.value, pace: "full" }] });
    };
  }

  /** @returns {RaceSettings} */
  get settings() {
    const fields = new FormData(this.#form);
    /** @param {string} name */
    const text = (name) => /** @type {string} */ (fields.get(name));
    return {
      track: text("track"),
      laps: Number(fields.get("laps")),
      opponents: this.#opponents
        .map(({ name }) => ({ name, pace: text(`pace ${name}`) ?? OFF }))
        .filter(({ pace }) => pace !== OFF),
      contact: fields.has("contact"),
      pupil: text("pupil") || null,
    };
  }

  /**
   * Shows what the server has now. Returns whether that has changed; then call `fill`.
   * @param {TrackInfo[]} tracks @param {OpponentInfo[]} opponents
   */
  offer(tracks, opponents) {
    if (JSON.stringify([tracks, opponents]) === JSON.stringify([this.#tracks, this.#opponents])) return false;
    [this.#tracks, this.#opponents] = [tracks, opponents];
    rebuild(this.#part("track-choices"), tracks, () => tracks.map(trackChoice));
    const names = opponents.filter(({ up }) => up).map(({ name }) => new Option(name, name));
    this.#form.pupil.replaceChildren(new Option("No, I drive alone", ""), ...names);
    show(this.#part("no-opponents"), !opponents.length);
    show(this.#part("pupil-field"), opponents.length);
    return true;
  }

  /** A model that is not there is left out, and named. Nothing takes its place. @param {Partial<RaceSettings>} settings */
  fill({ track, laps = FIRST_LAPS, opponents, contact = false, pupil }) {
    const form = this.#form;
    const up = this.#opponents.filter((opponent) => opponent.up).map(({ name }) => name);
    /** @param {string} group @param {string} value */
    const tick = (group, value) => {
      for (const field of form.querySelectorAll("input"))
        if (field.name === group) field.checked = field.value === value;
    };
    // Tracks come easiest first.
    tick("track", this.#tracks.some(({ name }) => name === track) ? track : this.#tracks[0]?.name);
    const usual = this.#opponents.filter((one) => one.up && !one.garage).map(({ name }) => name);
    opponents ??= (usual.includes(FIRST_OPPONENT.name) ? [FIRST_OPPONENT.name] : usual.slice(0, 1)).map((name) => ({
      ...FIRST_OPPONENT,
      name,
    }));
    this.#list(opponents.map(({ name }) => name));
    for (const { name } of this.#opponents) {
      tick(`pace ${name}`, (up.includes(name) && opponents.find((other) => other.name === name)?.pace) || OFF);
    }
    form.laps.value = laps || FIRST_LAPS;
    form.contact.checked = contact;
    form.pupil.value = up.includes(pupil) ? pupil : "";
    const absent = new Set([...opponents.map(({ name }) => name), pupil].filter((name) => name && !up.includes(name)));
    write(this.#part("absent"), absent.size ? `Not available now, and so left out: ${[...absent].join(", ")}.` : "");
  }

  /**
   * A class makes hundreds of models. So other people's get a row only once they are chosen.
   * @param {string[]} chosen
   */
  #list(chosen) {
    const own = this.#opponents.filter(({ garage }) => garage === "mine").slice(-OWN_ROWS);
    const rows = this.#opponents.filter((one) => !one.garage || own.includes(one) || chosen.includes(one.name));
    syncRows(this.#part("opponent-choices"), rows, ({ name }) => name, opponentChoice);
    const others = this.#opponents.filter((one) => one.up && !rows.includes(one)).map(({ name }) => name);
    const options = others.sort((a, b) => a.localeCompare(b)).map((name) => new Option(name, name));
    rebuild(this.#part("more-opponents"), others, () => [
      new Option(`Add a model (${others.length} more)`, ""),
      ...options,
    ]);
    show(this.#part("more-opponents"), others.length);
  }

  /** @param {string} name */
  #part(name) {
    return /** @type {HTMLElement} */ (this.#form.querySelector(`.${name}`));
  }
}

/** @param {string} selector @param {string} group @param {string} value @param {...(Node | string)} content */
function choice(selector, group, value, ...content) {
  return make(selector, {}, make("input", { type: "radio", name: group, value }), ...content);
}

/** @param {TrackInfo} track */
function trackChoice({ name, length_m, outline }) {
  const length = make("small", {}, `${(length_m / 1000).toFixed(1)} km`);
  return choice("label.track", "track", name, trackPicture(outline), make("span", { title: name }, name), length);
}

/** @param {OpponentInfo} opponent */
function opponentChoice({ name, guest, up }) {
  const paces = [OFF, ...PACES].map((pace) => choice("label", `pace ${name}`, pace, pace));
  for (const label of paces.slice(1)) label.querySelector("input").disabled = !up;
  const tag = up ? guest && " guest" : " down";
  return make(
    up ? "div.opponent" : "div.opponent.down",
    { role: "radiogroup", ariaLabel: `Pace of ${name}` },
    make("span.name", { title: name }, name, tag && make("small", {}, tag)),
    make("div.segments", {}, ...paces),
  );
}
