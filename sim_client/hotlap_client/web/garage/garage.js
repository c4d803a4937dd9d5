// The garage: clone yourself, coach a model, and keep, compare and race what comes of it.

import { ApiError, get, path, post, request } from "../api.js";
import { button, byId, complain, make, rebuild, show, syncRows, toast, write } from "../dom.js";
import { download } from "../download.js";
import { driver } from "../driver.js";
import { ordinal, when } from "../format.js";
import { session } from "../memory.js";
import { curves, lapLink, laps } from "./curves.js";
import { Lesson } from "./lesson.js";
import { modelHeadings, modelRow } from "./model_row.js";
import { reportParts } from "./report.js";

const LOOK_MS = { busy: 700, queued: 2000, idle: 4000 };
const MOST_UPLOAD_BYTES = 2 ** 20;
const LONGEST_NAME = 24;
const TITLES = { clone: "Cloning you", coached: "Coaching", uploaded: "Trying your upload" };

export class Garage {
  #lesson = new Lesson();
  #run;
  #open = false;
  /** @type {number} */
  #timer;
  #looks = 0;
  /** @type {ModelInfo[]} */
  #models = [];
  /** @type {{model?: string, report?: ModelReport | null}} */
  #loaded = {};

  /** @param {Run} run */
  constructor(run) {
    this.#run = run;
    byId("my-models").tHead.append(modelHeadings("Model"));
    byId("lesson").onsubmit = (event) => {
      event.preventDefault();
      this.#make("clones", this.#lesson.request);
    };
    // The browser can only point at a wrong field that is on the screen.
    byId("lesson").addEventListener("invalid", () => byId("clone-options").setAttribute("open", ""), { capture: true });
    byId("coach-new").onclick = () => this.#make("coachings", {});
    byId("upload").onclick = () => byId("model-file").click();
    byId("model-file").onchange = () => this.#upload();
  }

  /** With `cloning`, it begins at once if there is enough to learn from. */
  async open({ cloning = false } = {}) {
    this.#open = true;
    await this.#look();
    if (cloning && this.#lesson.enough && byId("garage-trouble").hidden) byId("lesson").requestSubmit();
  }

  close() {
    this.#open = false;
    clearTimeout(this.#timer);
  }

  /** @param {string} kind @param {object} body @param {string} [query] */
  async #make(kind, body, query = "") {
    await this.#change(async () => {
      const { job, model } = await post(`garage/${kind}${path`?driver=${driver.seat.driver}`}${query}`, { body });
      session.set("awaited", job ?? model);
      byId("jobs").scrollIntoView({ block: "nearest" });
    });
  }

  async #upload() {
    const [file] = byId("model-file").files;
    if (!file) return;
    const name =
      file.name
        .replace(/\.[^.]*$/, "")
        .slice(0, LONGEST_NAME)
        .trim() || "upload";
    if (file.size > MOST_UPLOAD_BYTES) toast(`The file ${file.name} is too large: the garage takes 1 MiB`);
    else await this.#make("models", file, path`&name=${name}&file=${file.name}`);
    byId("model-file").value = "";
  }

  /** @param {() => Promise<unknown>} call */
  async #change(call) {
    await call().catch(complain);
    await this.#look();
  }

  async #look({ quick = false } = {}) {
    clearTimeout(this.#timer);
    const turn = ++this.#looks;
    let pace = LOOK_MS.idle;
    try {
      if (!quick) await this.#lesson.refresh();
      /** @type {Overview} */
      const { models, jobs } = await get("garage");
      if (turn !== this.#looks) return;
      this.#models = models;
      if (jobs.some(({ state }) => ["queued", "paused"].includes(state))) pace = LOOK_MS.queued;
      if (jobs.some(({ state, place }) => state === "running" || place === 1)) pace = LOOK_MS.busy;
      const ripe = models.find(({ id, score }) => score && id === session.get("awaited"));
      if (ripe) for (const [key, value] of Object.entries({ awaited: null, chosen: ripe.id })) session.set(key, value);
      this.#showJobs(jobs.filter(({ state }) => state !== "done"));
      await this.#showModels();
      if (ripe) byId("model").scrollIntoView();
      show(byId("garage-trouble"), false);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const text = error.message === "Not Found" ? "this server has no garage" : error.message;
      write(byId("garage-trouble"), `${text[0].toUpperCase()}${text.slice(1)}.`);
      show(byId("garage-trouble"), true);
      this.#showJobs([]); // what they last said may no longer be so
    }
    if (this.#open && turn === this.#looks)
      this.#timer = setTimeout(() => this.#look({ quick: pace !== LOOK_MS.idle }), pace);
  }

  /** @param {JobInfo[]} jobs */
  #showJobs(jobs) {
    const list = byId("jobs");
    /** @param {{id: string, kind: Kind, failed: boolean}} job */
    const frame = ({ id, kind, failed }) => {
      const stop = () => this.#change(() => request(path`garage/jobs/${id}`, { method: "DELETE" }));
      const heading = make(
        "header",
        {},
        make("h2", {}, TITLES[kind]),
        button(".small", failed ? "Dismiss" : "Cancel", stop),
      );
      return make(
        "section.box",
        {},
        heading,
        make("p", { role: "status" }),
        make("progress"),
        make("div"),
        make("div.buttons"),
      );
    };
    syncRows(
      list,
      jobs.map(({ id, kind, state }) => ({ id, kind, failed: state === "failed" })),
      ({ id }) => id,
      frame,
    );
    for (const [at, job] of jobs.entries()) {
      const [, status, bar, charts, links] = /** @type {HTMLElement[]} */ ([...list.children[at].children]);
      write(status, stateOf(job));
      show(Object.assign(bar, { value: job.progress }), job.state !== "failed");
      const end = job.curve.length && job.progress ? Math.round(job.curve.at(-1).at / job.progress) : undefined;
      rebuild(charts, job.curve, () => curves(job.curve, { end: job.kind === "clone" ? end - 1 : undefined }));
      syncRows(links, laps(job.curve), ({ replay }) => replay, lapLink);
    }
  }

  async #showModels() {
    const models = this.#models;
    const chosen = models.find(({ id }) => id === session.get("chosen")) ?? models[0];
    show(byId("my-models"), models.length);
    show(byId("no-models"), !models.length);
    /** @param {ModelInfo & {chosen: boolean}} model */
    const build = (model) => {
      const choose = () => {
        session.set("chosen", model.id);
        this.#showModels().catch(complain);
      };
      const row = modelRow(model, button(".link", model.name, choose));
      row.classList.toggle("followed", model.chosen);
      return row;
    };
    const rows = models.map((model) => ({ ...model, chosen: model === chosen }));
    syncRows(byId("my-models").tBodies[0], rows, ({ id }) => id, build);
    if (chosen?.score && this.#loaded.model !== chosen.id) {
      this.#loaded = { model: chosen.id, report: await get(path`garage/models/${chosen.id}/report`) };
    }
    show(byId("model"), chosen);
    const report = this.#loaded.model === chosen?.id ? this.#loaded.report : null;
    if (chosen) rebuild(byId("model"), [chosen, Boolean(report)], () => this.#modelParts(chosen, report));
  }

  /** @param {ModelInfo} model @param {ModelReport | null} report */
  #modelParts({ id, name, label, about, made_at, hand_in, fits }, report) {
    const address = path`garage/models/${id}`;
    /** @param {string} method @param {object} [body] */
    const send = (method, body) => this.#change(() => request(address, { method, body }));
    const rename = () => {
      const typed = prompt(`A new name, of up to ${LONGEST_NAME} letters`, name);
      if (typed?.trim()) send("PATCH", { name: typed });
    };
    const home = report?.lines[0]?.track;
    const actions = [
      fits && button(".primary", "Race it", () => this.#run("raceModel", label, home)),
      fits && button("", "Correct it", () => this.#run("correctModel", label, report?.failure?.track ?? home)),
      fits && button("", "Coach it", () => this.#make("coachings", { model: id })),
      fits && !hand_in && button("", "Hand it in", () => send("PATCH", { hand_in: true })),
      button("", "Rename", rename),
      button("", "Download", () => download(`${address}/file`, { name: `${name}.npz` }).catch(complain)),
      button("", "Delete", () => confirm(`Delete ${name} for good?`) && send("DELETE")),
    ];
    return [
      make("h2", {}, label),
      make("p.dim", {}, `${about} · ${when(made_at)}`),
      make("div.buttons", {}, ...actions),
      ...(report ? reportParts(report) : [make("p.dim", {}, "It has not been tried yet.")]),
    ];
  }
}

/** @param {JobInfo} job */
function stateOf({ state, place, progress, problem }) {
  if (state === "failed") return `It failed: ${problem}.`;
  if (state === "queued") return `Waiting: ${ordinal(place)} in the queue. You can go and race meanwhile.`;
  return state === "paused" ? "Paused, while clones go first." : `Under way: ${Math.floor(progress * 100)}%`;
}
