// Building and updating elements. Text only ever goes in as text, never as markup.

const TOAST_MS = 5000;

export const byId = (id) => document.getElementById(id);

/** `make("td.number", {title: "Best lap"}, "31.20")` */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const button = (selector, label, onclick, properties = {}) =>
  make(`button${selector}`, { type: "button", onclick, ...properties }, label);

// Writing what is already there would still cost a layout.
export function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

export function show(element, shown) {
  if (element.hidden === Boolean(shown)) element.hidden = !shown;
}

const builtFrom = new WeakMap();

/** Rebuilds the children only when `facts` have changed, so focus and scrolling stay put. */
export function rebuild(element, facts, build) {
  const key = JSON.stringify(facts);
  if (builtFrom.get(element) === key) return;
  builtFrom.set(element, key);
  element.replaceChildren(...build().filter(Boolean));
}

export function numberChip(number, colour) {
  const chip = make("span.chip", {}, number);
  chip.style.background = colour;
  return chip;
}

export function toast(text) {
  const note = make("p", {}, text[0].toUpperCase() + text.slice(1));
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

export const complain = (error) => toast(error.message);
