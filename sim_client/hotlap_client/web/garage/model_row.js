// A model as a row of a table, by which versions or pupils are compared.

import { make } from "../dom.js";
import { lapTime, NOTHING } from "../format.js";

/** @param {string} first the heading of the first column */
export function modelHeadings(first) {
  const columns = {
    Marks: "The marks that it meets",
    Finishes: "Starts on the five shipped tracks that lap without a crash",
    Lap: "Its median lap of chicane",
    Time: "Its time over its driver's",
    Line: "How far it is from its driver's line",
  };
  const cells = Object.entries(columns).map(([text, title]) => make("th.number", { title }, text));
  return make("tr", {}, make("th", {}, first), ...cells, make("td"));
}

/** @param {ModelInfo} model @param {Node} name @param {...Node} actions */
export function modelRow({ score, fits, hand_in }, name, ...actions) {
  const figures = score
    ? [
        `${score.marks_met} of ${score.marks}`,
        `${score.finished} of ${score.starts}`,
        lapTime(score.lap_s, 1),
        score.time_ratio?.toFixed(2) ?? NOTHING,
        score.line_m === null ? NOTHING : `${score.line_m.toFixed(1)} m`,
      ]
    : Array(5).fill(NOTHING);
  const tag = fits ? hand_in && "hand-in" : "for another setting";
  return make(
    "tr",
    {},
    make("th", { scope: "row" }, name, tag && make("small", {}, ` ${tag}`)),
    ...figures.map((text) => make("td.number", {}, text)),
    make("td.number", {}, ...actions),
  );
}
