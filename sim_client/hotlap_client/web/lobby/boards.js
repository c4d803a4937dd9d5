// The tally of wins, and the best laps on each track.

import { get, path } from "../api.js";
import { button, byId, make, rebuild, show, syncRows } from "../dom.js";
import { lapTime } from "../format.js";

export async function showTally() {
  /** @type {Tally[]} */
  const tally = await get("tally");
  rebuild(byId("tally"), tally, () =>
    tally.map(({ pace, humans, models }) =>
      make("div", {}, make("dt", {}, `${pace} pace`), make("dd", {}, `${humans} : ${models}`)),
    ),
  );
}

/** @param {Run} run */
export async function showBoards(run) {
  const track = byId("board-track").value;
  /** @type {Board[]} */
  const boards = await get(path`boards?track=${track}`);
  if (track !== byId("board-track").value) return;
  show(byId("no-laps"), !boards.length);
  const [list, titles] = [byId("boards"), boards.map(titleOf)];
  /** @param {string} title */
  const table = (title) => make("table.board", {}, make("caption", {}, title), make("tbody"));
  syncRows(list, titles, String, table);
  for (const [at, { laps }] of boards.entries()) {
    const body = list.children[at].querySelector("tbody");
    syncRows(
      body,
      laps,
      ({ race, car }) => `${race} ${car}`,
      (lap) => lapRow(lap, () => run("ghost", track, lap)),
    );
  }
}

/** @param {Board} board */
const titleOf = ({ budget_ms, contact, lockstep }) =>
  [`${budget_ms} ms budget`, contact && "contact", lockstep && "lockstep"].filter(Boolean).join(" · ");

/** @param {BestLap} best @param {() => void} raceGhost */
function lapRow({ place, name, human, mine, lap_s, race, car, lap }, raceGhost) {
  const ghost = button(".small", "Ghost", raceGhost, { title: `Race against the ghost of this lap by ${name}` });
  const href = path`#replay=${race}&car=${car}&lap=${lap}`;
  return make(
    mine ? "tr.followed" : "tr",
    {},
    make("td.position", {}, place),
    make(
      "th",
      { scope: "row" },
      make("span.name", {}, name),
      make("small", {}, mine ? "you" : human ? "human" : "model"),
    ),
    make("td.number", {}, lapTime(lap_s, 3)),
    make("td.number", {}, ghost, " ", make("a.button.small", { href, ariaLabel: `Replay of ${name}` }, "Replay")),
  );
}
