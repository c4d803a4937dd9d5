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

/** @param {string} selector @param {string} label @param {((event: MouseEvent) => unknown) | null} onclick @param {object} [properties] */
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

/**
 * Like `rebuild`, but a row that has not changed stays, and one that has keeps the focus.
 * @template T @param {HTMLElement} list @param {T[]} items @param {(item: T) => string} keyOf
 * @param {(item: T) => HTMLElement} build
 */
export function syncRows(list, items, keyOf, build) {
  const rows = /** @type {HTMLElement[]} */ ([...list.children]);
  const before = new Map(rows.map((row) => [row.dataset.key, row]));
  const held = rows.find((row) => row.contains(document.activeElement));
  const place = held ? controlsOf(held).indexOf(/** @type {HTMLElement} */ (document.activeElement)) : -1;
  const wanted = items.map((item) => {
    const [key, facts] = [keyOf(item), JSON.stringify(item)];
    const row = builtFrom.get(before.get(key)) === facts ? before.get(key) : build(item);
    builtFrom.set(row, facts);
    row.dataset.key = key;
    return row;
  });
  for (const row of rows) if (!wanted.includes(row)) row.remove();
  for (const [at, row] of wanted.entries()) if (list.children[at] !== row) list.insertBefore(row, list.children[at]);
  if (held && !list.contains(document.activeElement)) {
    const heir = wanted.find((row) => row.dataset.key === held.dataset.key);
    list.tabIndex = -1; // with the focus nowhere, Enter would start a race
    ((heir && controlsOf(heir)[place]) || list).focus({ preventScroll: true });
  }
}

/** @param {HTMLElement} row */
const controlsOf = (row) => /** @type {HTMLElement[]} */ ([row, ...row.querySelectorAll("a, button, input, select")]);

/** A car's place in the race, on its colour. @param {number | string} place @param {string} colour */
export function placeChip(place, colour) {
  const chip = make("span.chip", {}, place);
  chip.style.background = colour;
  return chip;
}

/** @param {HTMLInputElement} field */
export function copyLink(field) {
  field.select();
  // A plain-HTTP page has no navigator.clipboard. This older way works on every origin.
  const copied = document.execCommand("copy");
  toast(copied ? "The link is copied" : "Copy the selected link");
  if (copied) field.blur();
}

/** @param {string} text */
export function toast(text) {
  const note = make("p", {}, text[0].toUpperCase() + text.slice(1));
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** @param {Error} error */
export const complain = (error) => toast(error.message);
