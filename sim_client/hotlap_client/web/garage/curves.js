// How training went, or is going: losses and test drives for a clone, and laps for coaching.

import { path } from "../api.js";
import { make } from "../dom.js";
import { chart } from "./chart.js";

/** @param {CurvePoint[]} curve @param {{end?: number, mark?: number | null}} axis */
export function curves(curve, axis) {
  if (!curve.length) return [];
  const cloning = curve[0].training_loss !== null;
  const options = { across: cloning ? "epoch" : "steps", ...axis };
  /** @param {keyof CurvePoint} field @param {string} name @param {string} kind @param {boolean} [dots] */
  const series = (field, name, kind, dots = false) => ({
    ...{ name, kind, dots },
    points: curve.map((point) => /** @type {Pair} */ ([point.at, point[field]])),
  });
  const drives = curve.find((point) => point.drives)?.drives ?? 1;
  const losses = [series("training_loss", "training", "ours"), series("validation_loss", "held out", "theirs")];
  const time = cloning ? "Its time over yours" : "Its time over the ideal lap's";
  const charts = [
    cloning && chart("Loss", losses, options),
    chart(`Test drives without a crash, of ${drives}`, [series("finished", "", "ours", true)], {
      ...options,
      range: [0, drives],
    }),
    curve.some((point) => point.time_ratio) && chart(time, [series("time_ratio", "", "ours", true)], options),
  ];
  return [make("div.charts", {}, ...charts)];
}

/** A link to each lap that it drove while it was coached. @param {CurvePoint[]} curve */
export const laps = (curve) => curve.filter(({ replay }) => replay).map(({ replay, at }) => ({ replay, at }));

/** @param {{replay: string, at: number}} lap */
export const lapLink = ({ replay, at }) =>
  make("a.button.small", { href: path`#replay=${replay}` }, `Watch it after ${Math.round(at / 1000)},000 steps`);
