// What the server has stored: the tally, the best laps on each track, and past races.

import { get, path } from "../api.js";
import { button, byId, make, rebuild, show } from "../dom.js";
import { lapTime, raceTitle } from "../format.js";

const PAGE = 20;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} race @param {string} label */
const replayLink = (race, label) =>
  make("a.button.small", { href: path`#replay=${race}`, ariaLabel: `Replay of ${label}` }, "Replay");

export async function showTally() {
  /** @type {Tally[]} */
  const tally = await get("tally");
  rebuild(byId("tally"), tally, () =>
    tally.map(({ pace, humans, models }) =>
      make("div", {}, make("dt", {}, `${pace} pace`), make("dd", {}, `${humans} : ${models}`)),
    ),
  );
}

/**
 * `raceGhost` is called with a track's name and one of its laps.
 * @param {RaceGhost} raceGhost
 */
export async function showBoards(raceGhost) {
  const track = byId("board-track").value;
  /** @type {Board[]} */
  const boards = await get(path`boards?track=${track}`);
  if (track !== byId("board-track").value) return;
  rebuild(byId("boards"), boards, () =>
    boards.length
      ? boards.map((board) => boardTable(board, raceGhost))
      : [make("p.dim", {}, "No laps on this track yet. Set the first.")],
  );
}

/** @param {Board} board @param {RaceGhost} raceGhost */
function boardTable({ track, budget_ms, contact, lockstep, laps }, raceGhost) {
  const conditions = [`${budget_ms} ms budget`, contact && "contact", lockstep && "lockstep"];
  const rows = laps.map((lap, place) => {
    const ghost = button(".small", "Ghost", () => raceGhost(track, lap), {
      title: `Race against the ghost of this lap by ${lap.name}`,
    });
    return make(
      "tr",
      {},
      make("td.position", {}, place + 1),
      make("th", { scope: "row" }, make("span.name", {}, lap.name), make("small", {}, lap.human ? "human" : "model")),
      make("td.number", {}, lapTime(lap.lap_s, 3)),
      make("td.number", {}, ghost, " ", replayLink(lap.race, lap.name)),
    );
  });
  const caption = make("caption", {}, conditions.filter(Boolean).join(" · "));
  return make("table.board", {}, caption, make("tbody", {}, ...rows));
}

/** @type {StoredRace[]} */
let history = [];

/** Adds the races that have ended since the last call, or with `older`, the next page. */
export async function showHistory({ older = false } = {}) {
  const before = older ? path`&before=${history.at(-1).finished_at}` : "";
  /** @type {StoredRace[]} */
  const page = await get(`results?limit=${PAGE}${before}`);
  const joinsUp = older || (page.length === PAGE && history.some(({ id }) => id === page.at(-1).id));
  const kept = joinsUp ? history.filter((race) => older || race.finished_at < page.at(-1).finished_at) : [];
  history = older ? [...kept, ...page] : [...page, ...kept];
  if (older || !kept.length) show(byId("older"), page.length === PAGE);
  rebuild(byId("history"), history, () =>
    history.length ? history.map(pastRace) : [make("li.dim", {}, "No race has finished yet.")],
  );
}

/** @param {StoredRace} race */
function pastRace(race) {
  const order = race.cars.toSorted((a, b) => a.position - b.position);
  /** @param {StoredCar} car */
  const placed = (car) =>
    car.time_s ? `${car.position}. ${car.name} ${lapTime(car.time_s)}` : `${car.name} did not finish`;
  const about = make(
    "div",
    {},
    make("strong", {}, raceTitle(race)),
    make("p", {}, order.map(placed).join(" · ")),
    make("small", {}, WHEN.format(race.finished_at * 1000)),
  );
  return make("li", {}, about, replayLink(race.id, raceTitle(race)));
}
