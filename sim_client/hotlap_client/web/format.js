// Numbers as the page writes them.

export const NOTHING = "–";

/** @param {number | null | undefined} seconds @param {number} [digits] */
export function lapTime(seconds, digits = 2) {
  if (seconds === null || seconds === undefined) return NOTHING;
  const rounded = Number(Math.max(seconds, 0).toFixed(digits));
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

/** @param {number | null} ms */
export const milliseconds = (ms) => (ms === null ? NOTHING : ms.toFixed(ms < 100 ? 1 : 0));

/** @param {number} number @param {string} one @param {string} [many] */
export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

/** @type {Record<string, string>} */
const SUFFIXES = { one: "st", two: "nd", few: "rd", other: "th" };
const ORDINALS = new Intl.PluralRules("en", { type: "ordinal" });

/** @param {number} place */
export const ordinal = (place) => place + SUFFIXES[ORDINALS.select(place)];

/** @param {{track: string, laps: number, contact: boolean, lockstep?: boolean}} race */
export const raceTitle = ({ track, laps, contact, lockstep }) =>
  [track, count(laps, "lap"), contact && "contact", lockstep && "lockstep"].filter(Boolean).join(" · ");

/** With its sign. @param {number} seconds @param {number} [digits] */
export const signed = (seconds, digits = 2) => `${seconds < 0 ? "−" : "+"}${Math.abs(seconds).toFixed(digits)}`;

/**
 * Where budgets differ, they are part of what tells the models apart.
 * @param {RaceInfo} race @param {number} car
 */
export function carName({ cars }, car) {
  const { name, budget_ms } = cars[car];
  const differ = cars.some((other) => other.budget_ms !== null && other.budget_ms !== budget_ms);
  return budget_ms !== null && differ ? `${name} @${budget_ms} ms` : name;
}

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} seconds since 1970 */
export const when = (seconds) => WHEN.format(seconds * 1000);
