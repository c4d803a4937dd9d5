// Building and updating elements. Text only ever goes in as text, never as markup.

const TOAST_MS = 5000;

/** @template {string} Id @param {Id} id @returns {Id extends keyof ElementsById ? ElementsById[Id] : HTMLElement} */
export const byId = (id) => /** @type {any} */ (document.getElementById(id));

/** @param {string} id */
export const childrenOf = (id) => /** @type {HTMLElement[]} */ ([...byId(id).children]);

/** @param {Event} event */
export const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

/**
 * `make("td.number", {title: "Best lap"}, "31.20")`
 * @param {string} selector @param {object} [properties] @param {...any} children
 */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

/** @param {string} selector @param {string} label @param {(() => void) | null} onclick @param {object} [properties] */
export const button = (selector, label, onclick, properties = {}) =>
  make(`button${selector}`, { type: "button", onclick, ...properties }, label);

// Writing what is already there would still cost a layout.
/** @param {Element} element @param {string | number} text */
export function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = String(text);
}

/** @param {HTMLElement} element @param {unknown} shown */
export function show(element, shown) {
  if (element.hidden === Boolean(shown)) element.hidden = !shown;
}

const builtFrom = new WeakMap();

/**
 * Rebuilds the children only when `facts` have changed, so focus and scrolling stay put.
 * @param {Element} element @param {unknown} facts @param {() => Node[]} build
 */
export function rebuild(element, facts, build) {
  const key = JSON.stringify(facts);
  if (builtFrom.get(element) === key) return;
  builtFrom.set(element, key);
  element.replaceChildren(...build().filter(Boolean));
}

/** @param {number} number @param {string} colour */
export function numberChip(number, colour) {
  const chip = make("span.chip", {}, number);
  chip.style.background = colour;
  return chip;
}

/** @param {string} text */
export function toast(text) {
  const note = make("p", {}, text[0].toUpperCase() + text.slice(1));
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** @param {Error} error */
export const complain = (error) => toast(error.message);
