// The class, for whoever has the operator's token: marks, hand-ins, the final, and unfit names.

import { ApiError, get, path, post, request } from "../api.js";
import { button, byId, complain, make, rebuild, show, syncRows, write } from "../dom.js";
import { download } from "../download.js";
import { count } from "../format.js";
import { session } from "../memory.js";
import { modelHeadings, modelRow } from "./model_row.js";

const LOOK_MS = 4000;

export class Teacher {
  #lobby;
  #open = false;
  /** @type {number} */
  #timer;

  /** @param {Lobby} lobby @param {Run} run */
  constructor(lobby, run) {
    this.#lobby = lobby;
    byId("class-models").tHead.append(modelHeadings("Driver and model"));
    byId("operator").onsubmit = (event) => {
      event.preventDefault();
      // A header can hold only these, and no token holds any other.
      session.set(
        "operator",
        byId("operator-token")
          .value.trim()
          .replace(/[^ -~]/g, "?"),
      );
      byId("operator-token").value = "";
      this.#look();
    };
    byId("sign-out").onclick = () => {
      session.set("operator", null);
      this.#look();
    };
    byId("all-models").onchange = () => this.#look();
    byId("hand-ins").onclick = () => download("class/hand-ins", this.#asOperator).catch(complain);
    byId("final").onsubmit = async (event) => {
      event.preventDefault();
      const fields = new FormData(byId("final"));
      const body = { track: fields.get("track"), laps: Number(fields.get("laps")), contact: fields.has("contact") };
      run("final", () => post("class/final", { body, ...this.#asOperator }));
    };
  }

  get #asOperator() {
    return { token: /** @type {string} */ (session.get("operator")) };
  }

  open() {
    this.#open = true;
    return this.#look();
  }

  close() {
    this.#open = false;
    clearTimeout(this.#timer);
  }

  async #look() {
    let trouble = "";
    try {
      if (session.get("operator")) await this.#show();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.code === "forbidden") session.set("operator", null);
      trouble = error.code === "forbidden" ? "That is not the operator's token." : `No news: ${error.message}.`;
    }
    write(byId("class-trouble"), trouble);
    show(byId("class-trouble"), trouble);
    show(byId("operator"), !session.get("operator"));
    show(byId("class-body"), session.get("operator"));
    clearTimeout(this.#timer);
    if (this.#open && session.get("operator")) this.#timer = setTimeout(() => this.#look(), LOOK_MS);
  }

  async #show() {
    /** @type {[Overview, Pupil[]]} */
    const [{ models }, pupils] = await Promise.all([
      get("class/models", this.#asOperator),
      get("class/drivers", this.#asOperator),
    ]);
    const tracks = this.#lobby.tracks.map(({ name }) => name);
    rebuild(byId("final").track, tracks, () => tracks.map((name) => new Option(name, name)));
    const handIns = models.filter(({ hand_in, fits }) => hand_in && fits);
    write(byId("class-count"), `${count(handIns.length, "hand-in")}, of ${count(models.length, "model")}`);
    const listed = (byId("all-models").checked ? models : handIns).toSorted((a, b) => a.label.localeCompare(b.label));
    syncRows(
      byId("class-models").tBodies[0],
      listed,
      ({ id }) => id,
      (model) => this.#modelRow(model),
    );

    const names = new Map([
      ...models.map(({ driver, owner }) => /** @type {[string, string]} */ ([driver, owner])),
      ...pupils.map(({ driver, name }) => /** @type {[string, string]} */ ([driver, name])),
    ]);
    const everyone = [...names].map(([driver, name]) => ({
      driver,
      name,
      owns: models.filter((model) => model.driver === driver).length,
    }));
    syncRows(
      byId("pupils"),
      everyone.sort((a, b) => a.name.localeCompare(b.name)),
      ({ driver }) => driver,
      (pupil) => this.#pupilRow(pupil),
    );
  }

  /** @param {string} address @param {string} method @param {object} [body] */
  async #send(address, method, body) {
    await request(address, { method, body, ...this.#asOperator }).catch(complain);
    await this.#look();
  }

  /** @param {ModelInfo} model */
  #modelRow(model) {
    const remove = () =>
      confirm(`Remove ${model.label} for good?`) && this.#send(path`garage/models/${model.id}`, "DELETE");
    return modelRow(
      model,
      make("span", { title: model.about }, model.label, make("small", {}, ` ${model.kind}`)),
      button(".small", "Remove", remove),
    );
  }

  /** @param {{driver: string, name: string, owns: number}} pupil */
  #pupilRow({ driver, name, owns }) {
    const rename = () => {
      const typed = prompt(
        `The name that is to replace "${name}" everywhere, for good`,
        `Driver ${driver.slice(0, 4)}`,
      );
      if (typed?.trim()) this.#send(path`class/drivers/${driver}`, "PUT", { driver: typed });
    };
    return make(
      "li",
      {},
      make("div", {}, name, make("small", {}, ` ${owns ? count(owns, "model") : "no model yet"}`)),
      button(".small", "Rename", rename),
    );
  }
}
