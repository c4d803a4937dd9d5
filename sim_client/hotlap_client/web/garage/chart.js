// A small line chart, as SVG.

import { make } from "../dom.js";

const [WIDTH, HEIGHT] = [360, 150];
const PLOT = { left: 40, right: WIDTH - 8, top: 8, bottom: HEIGHT - 20 };

/** @typedef {{name: string, kind: string, points: [number, number | null][], dots?: boolean}} Series */

/** @param {string} name @param {Record<string, string | number>} attributes @param {...(Node | string)} children */
export function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}

/** @param {number} value */
const short = (value) => Number(value.toPrecision(3)).toLocaleString("en");

/**
 * A series' `kind` is its class. A null breaks its line, and one without a name is not in the key.
 * @param {string} title @param {Series[]} series
 * @param {{across: string, end?: number, range?: Pair, mark?: number | null}} options
 */
export function chart(title, series, { across, end, range, mark }) {
  const known = series.flatMap(({ points }) => points.filter(([, y]) => y !== null));
  const values = known.map(([, y]) => y);
  const [low, high] = range ?? (known.length ? [Math.min(...values), Math.max(...values)] : [0, 1]);
  const last = end ?? Math.max(1, ...known.map(([x]) => x));
  /** @param {number} value */
  const x = (value) => PLOT.left + (value / last) * (PLOT.right - PLOT.left);
  /** @param {number} value */
  const y = (value) => PLOT.bottom - ((value - low) / (high - low || 1)) * (PLOT.bottom - PLOT.top);
  /** @param {string} text @param {number} left @param {number} top @param {string} anchor */
  const label = (text, left, top, anchor) => svg("text", { x: left, y: top, "text-anchor": anchor }, text);

  const lines = series.flatMap(({ kind, points, dots }) => {
    const drawn = points.filter(([, value]) => value !== null);
    const steps = (dots ? drawn : points).map(([at, value], index, all) =>
      value === null ? "" : `${index && all[index - 1][1] !== null ? "L" : "M"}${x(at)} ${y(value)}`,
    );
    const circles = dots
      ? drawn.map(([at, value]) => svg("circle", { class: kind, cx: x(at), cy: y(value), r: 3 }))
      : [];
    return [svg("path", { class: kind, d: steps.join("") }), ...circles];
  });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    svg("path", { class: "axis", d: `M${PLOT.left} ${PLOT.top}V${PLOT.bottom}H${PLOT.right}` }),
    ...(mark === null || mark === undefined
      ? []
      : [svg("path", { class: "kept", d: `M${x(mark)} ${PLOT.top}V${PLOT.bottom}` })]),
    ...lines,
    label(short(high), PLOT.left - 5, PLOT.top + 6, "end"),
    label(short(low), PLOT.left - 5, PLOT.bottom, "end"),
    label("0", PLOT.left, HEIGHT - 5, "middle"),
    label(across, (PLOT.left + PLOT.right) / 2, HEIGHT - 5, "middle"),
    label(short(last), PLOT.right, HEIGHT - 5, "end"),
  );
  const names = [...series, { name: Number.isFinite(mark) ? "kept" : "", kind: "kept" }].filter(({ name }) => name);
  const key = names.map(({ name, kind }) => make(`span.key.${kind}`, {}, name));
  return make("figure.chart", {}, make("figcaption", {}, title, ...key), picture);
}
