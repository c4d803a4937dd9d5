// The field for "Watch the models": any of them, each under a budget of its own.

import { button, byId, make } from "../dom.js";
import { preferences } from "../memory.js";

const BUDGETS_MS = [1, 5, 10, 20, 50, 100, 200, 500];
const SLOW_MS = 100;
const FIRST_MODELS = 3;
const MOST_CARS = 16;

/** @typedef {{name: string, budget_ms: number}} Entrant */

export class Exhibition {
  /** @type {Entrant[]} */
  #field = [];
  /** @type {string[]} */
  #names = [];
  #budgets = BUDGETS_MS;

  constructor() {
    byId("add-model").onclick = () => {
      this.#field.push({ name: this.#names[0], budget_ms: SLOW_MS, ...this.#field.at(-1) });
      this.#changed();
    };
  }

  get opponents() {
    return this.#field.map((entrant) => ({ ...entrant, pace: "full" }));
  }

  /**
   * At first, a few models under the server's budget, and the last of them again under a long one.
   * @param {OpponentInfo[]} opponents @param {number} budget_ms
   */
  offer(opponents, budget_ms) {
    this.#names = opponents.filter(({ up }) => up).map(({ name }) => name);
    this.#budgets = [...new Set([...BUDGETS_MS, budget_ms])].sort((a, b) => a - b);
    const standing = opponents.filter(({ up, garage }) => up && !garage).map(({ name }) => name);
    const first = standing.slice(0, FIRST_MODELS).map((name) => ({ name, budget_ms }));
    if (first.length && budget_ms < SLOW_MS) first.push({ name: first.at(-1).name, budget_ms: SLOW_MS });
    /** @type {Entrant[]} */
    const wanted = preferences.get("exhibition") ?? first;
    this.#field = wanted.filter(({ name }) => this.#names.includes(name));
    this.#show();
  }

  #changed() {
    preferences.set("exhibition", this.#field);
    this.#show();
  }

  #show() {
    byId("exhibition-field").replaceChildren(...this.#field.map((entrant) => this.#row(entrant)));
    byId("add-model").disabled = !this.#names.length || this.#field.length >= MOST_CARS;
    byId("watch-models").disabled = !this.#field.length;
  }

  /** @param {Entrant} entrant */
  #row(entrant) {
    /** @param {string} ariaLabel @param {HTMLOptionElement[]} options @param {string | number} value */
    const select = (ariaLabel, options, value) =>
      Object.assign(/** @type {HTMLSelectElement} */ (make("select", { ariaLabel }, ...options)), { value });
    const budgets = [...new Set([...this.#budgets, entrant.budget_ms])];
    const model = select(
      "Model",
      this.#names.map((name) => new Option(name, name)),
      entrant.name,
    );
    const budget = select(
      "Budget",
      budgets.map((ms) => new Option(`${ms} ms`, String(ms))),
      entrant.budget_ms,
    );
    const remove = () => {
      this.#field.splice(this.#field.indexOf(entrant), 1);
      this.#changed();
      byId("add-model").focus();
    };
    const row = make("li", {}, model, budget, button("", "×", remove, { ariaLabel: "Remove" }));
    row.oninput = () => {
      Object.assign(entrant, { name: model.value, budget_ms: Number(budget.value) });
      preferences.set("exhibition", this.#field);
    };
    return row;
  }
}
