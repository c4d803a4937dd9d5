// The order of the race, with gaps, laps, and each policy's latency against its budget.

import { button, byId, make, placeChip, rebuild, write } from "../dom.js";
import { carColour, GHOST } from "../draw/palette.js";
import { carName, lapTime, milliseconds, NOTHING, signed } from "../format.js";

const BUDGET_MARK = 0.7; // of the bar's length, so that an answer over the budget has room to show
const CROWD_ROW_PX = 18;
const CROWD_MARGIN_PX = { live: 100, replay: 212 }; // the heading, and what stands below the board

/** @type {Record<string, HTMLElement>[]} */
let rows = [];

/** @param {Visit} visit */
export function showStandings(visit) {
  const { feed, ghost, ghostGap } = visit;
  const { race, frame, seat } = feed;
  const body = byId("standings").tBodies[0];
  const duel = ghost && race.cars.length === 1;
  const names = race.cars.map((_, index) => carName(race, index));
  rebuild(body, [feed.id, feed.kind, names, seat, Boolean(duel)], () => {
    rows = race.cars.map((car, index) => buildRow(names[index], carColour(index, seat), car.budget_ms !== null));
    if (duel) rows.push(buildRow(`${ghost.name} (ghost)`, GHOST, false));
    return rows.map(({ row }) => row);
  });
  const order = [...race.cars.keys()].sort((a, b) => frame.cars[a].position - frame.cars[b].position);
  if (duel) order.splice(ghostGap > 0 ? 0 : 1, 0, 1);
  for (const [place, index] of order.entries()) {
    const cells = rows[index];
    if (body.children[place] !== cells.row) body.insertBefore(cells.row, body.children[place]);
    if (index === race.cars.length) {
      write(cells.place, ghostGap === null ? "" : place + 1);
      write(cells.latency, lapTime(ghost.lapSeconds));
      continue;
    }
    cells.row.onclick = () => visit.follow(index);
    cells.row.classList.toggle("followed", index === visit.followed);
    write(cells.place, visit.placeOf(index));
    write(cells.gap, duel && ghostGap !== null ? signed(ghostGap, 1) : gap(frame.cars[index], race.cars.length));
    fillRow(cells, race, race.cars[index], frame.cars[index]);
  }
  layOutCrowd(visit, body);
}

/** In as many columns as it takes for every car to be on the screen. @param {Visit} visit @param {HTMLElement} body */
function layOutCrowd(visit, body) {
  byId("hud").classList.toggle("crowd", visit.isCrowded);
  if (!visit.isCrowded) return;
  const room = byId("stage").clientHeight - CROWD_MARGIN_PX[visit.isReplay ? "replay" : "live"];
  const columns = Math.ceil(rows.length / Math.max(Math.floor(room / CROWD_ROW_PX), 1));
  body.style.setProperty("--rows", String(Math.ceil(rows.length / columns)));
}

/** @param {string} name @param {string} colour @param {boolean} timed */
function buildRow(name, colour, timed) {
  /** @type {Record<string, HTMLElement>} */
  const cells = {
    place: placeChip("", colour),
    gap: make("td.number.gap"),
    lap: make("td.number.lap"),
    level: make("i"),
    latency: make("span"),
    misses: make("td.number.misses"),
  };
  // N follows the next car, and a board that reorders itself is no place for Tab to get lost in.
  const label = button(".name", name, null, { title: `Follow ${name}`, tabIndex: -1 });
  cells.row = make(
    "tr",
    {},
    make("th", { scope: "row" }, make("div.driver", {}, cells.place, label)),
    cells.gap,
    cells.lap,
    make("td.latency", {}, cells.latency, timed && make("span.bar", {}, cells.level)),
    cells.misses,
  );
  return cells;
}

/** @param {Record<string, HTMLElement>} cells @param {RaceInfo} race @param {CarInfo} info @param {CarFrame} car */
function fillRow(cells, race, { budget_ms, connected }, car) {
  write(cells.lap, car.status === "finished" ? "⚑" : `${Math.min(car.lap + 1, race.laps)}/${race.laps}`);
  if (budget_ms === null) {
    write(cells.latency, connected ? "human" : "offline");
    return write(cells.misses, NOTHING);
  }
  const late = car.latency_ms > budget_ms;
  const absence = car.gone ? "gone" : car.stopped && !late ? "silent" : "";
  const over = late || Boolean(absence);
  write(cells.latency, `${over ? "▲ " : ""}${absence || `${milliseconds(car.latency_ms)} / ${budget_ms} ms`}`);
  write(cells.misses, car.misses);
  cells.level.style.width = `${Math.min((BUDGET_MARK * car.latency_ms) / budget_ms, 1) * 100}%`;
  cells.row.classList.toggle("over", over);
}

/** @param {CarFrame} car @param {number} cars */
function gap({ status, position, gap_s, distance_m }, cars) {
  if (status === "retired") return "out";
  if (distance_m <= 0 || cars === 1) return NOTHING;
  return position === 1 ? "leader" : `+${gap_s.toFixed(1)}`;
}
