// The form for a new match. It is remembered, so Drive always means "the same again".

import { byId, make, rebuild, show, write } from "../dom.js";
import { trackPicture } from "../draw/track_map.js";
import { count } from "../format.js";
import { preferences } from "../memory.js";
import { PACES } from "./challenge.js";

// Just coasting loses to this one, and a few crashes are forgiven. A win leads on to medium.
const FIRST_OPPONENT = { name: "td3", pace: "easy" };
const FIRST_LAPS = 2;
const OFF = "off";

export class Setup {
  #form = byId("setup");
  /** @type {TrackInfo[]} */
  #tracks = [];
  /** @type {OpponentInfo[]} */
  #opponents = [];

  constructor() {
    const name = preferences.get("name") ?? `Driver ${10 + Math.floor(Math.random() * 90)}`;
    const fields = [byId("name"), byId("join-name")];
    /** @param {string} value */
    const rename = (value) => {
      preferences.set("name", value);
      for (const field of fields) if (field.value !== value) field.value = value;
    };
    rename(name);
    for (const field of fields) field.oninput = () => rename(field.value);
    this.#form.addEventListener("input", ({ target }) => {
      if (!fields.some((field) => field === target)) preferences.set("match", this.request);
      this.#describe();
    });
  }

  get name() {
    return byId("name").value.trim() || "Driver";
  }

  /** The match that the form describes, without a driver. */
  get request() {
    const fields = new FormData(this.#form);
    /** @param {string} name */
    const text = (name) => /** @type {string} */ (fields.get(name));
    return {
      track: text("track"),
      laps: Number(fields.get("laps")),
      opponents: this.#opponents
        .map(({ name }) => ({ name, pace: text(`pace ${name}`) }))
        .filter(({ pace }) => pace !== OFF),
      contact: fields.has("contact"),
      pupil: text("pupil") || null,
    };
  }

  /**
   * Offers what the server has now. Guests come and go, and the choices made so far stay.
   * @param {TrackInfo[]} tracks @param {OpponentInfo[]} opponents
   */
  offer(tracks, opponents) {
    if (JSON.stringify([tracks, opponents]) === JSON.stringify([this.#tracks, this.#opponents])) return;
    [this.#tracks, this.#opponents] = [tracks, opponents];
    rebuild(byId("track-choices"), tracks, () => tracks.map(trackChoice));
    rebuild(byId("opponent-choices"), opponents, () => opponents.map(opponentChoice));
    const names = opponents.filter(({ up }) => up).map(({ name }) => new Option(name, name));
    this.#form.pupil.replaceChildren(new Option("No, I drive alone", ""), ...names);
    show(byId("no-opponents"), !opponents.length);
    show(byId("pupil-field"), opponents.length);
    this.#fill(preferences.get("match") ?? {});
    byId("drive").disabled = false;
  }

  /** @param {MatchRequest} request */
  choose(request) {
    preferences.set("match", request);
    this.#fill(request);
  }

  /** @param {Partial<MatchRequest>} request */
  #fill({ track, laps = FIRST_LAPS, opponents, contact = false, pupil }) {
    const form = this.#form;
    /** @param {string} name @param {{name: string}[]} among */
    const offered = (name, among) => among.some((other) => other.name === name);
    /** @param {string} group @param {string} value */
    const tick = (group, value) => {
      for (const field of form.querySelectorAll("input"))
        if (field.name === group) field.checked = field.value === value;
    };
    // Tracks come easiest first.
    tick("track", offered(track, this.#tracks) ? track : this.#tracks[0].name);
    const up = this.#opponents.filter((opponent) => opponent.up);
    if (!opponents || (opponents.length && !opponents.some(({ name }) => offered(name, up)))) {
      const name = offered(FIRST_OPPONENT.name, up) ? FIRST_OPPONENT.name : up[0]?.name;
      opponents = [{ ...FIRST_OPPONENT, name }];
    }
    for (const { name } of this.#opponents) {
      const chosen = offered(name, up) && opponents.find((other) => other.name === name);
      tick(`pace ${name}`, chosen?.pace ?? OFF);
    }
    form.laps.value = laps || FIRST_LAPS;
    form.contact.checked = contact;
    form.pupil.value = offered(pupil, up) ? pupil : "";
    this.#describe();
  }

  #describe() {
    const { track, laps, opponents, pupil } = this.request;
    const [first] = opponents;
    const rivals = opponents.length > 1 ? count(opponents.length, "model") : first && `${first.name} (${first.pace})`;
    const who = pupil ? `correcting ${pupil}` : rivals ? `against ${rivals}` : "practice";
    write(byId("drive-detail"), `${track} · ${count(laps, "lap")} · ${who}`);
    byId("watch-models").disabled = !opponents.length;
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
