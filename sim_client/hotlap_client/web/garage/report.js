// What became of one model: its marks, where it fails, its line beside its driver's, and its training.

import { path } from "../api.js";
import { make } from "../dom.js";
import { trackPicture } from "../draw/track_map.js";
import { chart } from "./chart.js";
import { curves, lapLink, laps } from "./curves.js";

const KMH_PER_MPS = 3.6;

/** @param {ModelReport} report */
export function reportParts({ score, marks, advice, failure, lines, curve, kept_at }) {
  const verdicts = marks.map(({ met, text }) => {
    const [sign, kind] = met === null ? ["–", "dim"] : met ? ["Met", "ahead"] : ["Missed", "behind"];
    return make("li", {}, make(`b.${kind}`, {}, sign), make("span", {}, text));
  });
  const likeness =
    score.line_m !== null &&
    `It takes ${score.time_ratio.toFixed(2)} times as long as you, and its line is ${score.line_m.toFixed(1)} m from yours.`;
  const watch =
    failure && make("a.button.small", { href: path`#replay=${failure.replay}&tick=${failure.tick}` }, "Watch that");
  return [
    make("ul.marks", {}, ...verdicts),
    likeness && make("p", {}, likeness),
    make(
      "p",
      {},
      failure ? `It ${failure.what} on ${failure.track}. ` : "It failed none of its starts, on any track. ",
      watch,
    ),
    advice.length && make("ul.advice", {}, ...advice.map((text) => make("li", {}, text))),
    ...lines.flatMap(trackParts),
    curve.length && make("h3", {}, "Its training"),
    ...curves(curve, { mark: kept_at }),
    laps(curve).length && make("div.buttons", {}, ...laps(curve).map(lapLink)),
  ].filter(Boolean);
}

/** The road is unrolled, since on a map two lines a metre apart would be one. @param {TrackLines} lines */
function trackParts({ track, length_m, outline, widths_m, failures_at, model, demonstrator }) {
  /** @param {(number | null)[]} values @param {number} factor */
  const along = (values, factor) =>
    values.map((value, at) => /** @type {Pair} */ ([((at + 0.5) * length_m) / values.length, value && value * factor]));
  /** @param {keyof Trace} field @param {number} factor */
  const both = (field, factor) => [
    ...(demonstrator ? [{ name: "you", kind: "theirs", points: along(demonstrator[field], factor) }] : []),
    { name: "model", kind: "ours", points: along(model[field], factor) },
  ];
  const walls = [-0.5, 0.5].map((side) => ({ name: "", kind: "axis", points: along(widths_m, side) }));
  const axis = { across: "metres along the lap", end: length_m };
  const caption = failures_at.length ? "Dots mark where it fails" : "It fails nowhere here";
  return [
    make("h3", {}, `On ${track}`),
    make(
      "div.charts",
      {},
      chart("Metres left of the middle", [...walls, ...both("offsets_m", -1)], axis),
      chart("Speed, km/h", both("speeds_mps", KMH_PER_MPS), axis),
      make("figure.chart.map", {}, make("figcaption", {}, caption), trackPicture(outline, failures_at)),
    ),
  ];
}
