// The order of the race, with gaps, laps, and each policy's latency against its budget.

import { button, byId, make, numberChip, rebuild, write } from "../dom.js";
import { carColour } from "../draw/palette.js";
import { milliseconds, NOTHING } from "../format.js";

const BUDGET_MARK = 0.7; // of the bar's length, so that an answer over the budget has room to show

/** @type {Record<string, HTMLElement>[]} */
let rows = [];

/** @param {Visit} visit */
export function showStandings(visit) {
  const { race, frame, seat, id } = visit.feed;
  const body = byId("standings").tBodies[0];
  rebuild(body, [id, race.cars.map((car) => car.name), seat, visit.feed.kind], () => {
    rows = race.cars.map((car, index) => buildRow(car, index, seat));
    return rows.map(({ row }) => row);
  });
  const order = [...rows.keys()].sort((a, b) => frame.cars[a].position - frame.cars[b].position);
  order.forEach((index, place) => {
    const cells = rows[index];
    if (body.children[place] !== cells.row) body.insertBefore(cells.row, body.children[place]);
    cells.row.onclick = () => visit.follow(index);
    cells.row.classList.toggle("followed", index === visit.followed);
    fillRow(cells, race, race.cars[index], frame.cars[index]);
  });
}

/** @param {CarInfo} car @param {number} index @param {number | null} seat */
function buildRow(car, index, seat) {
  /** @type {Record<string, HTMLElement>} */
  const cells = {
    position: make("td.position"),
    gap: make("td.number"),
    lap: make("td.number.lap"),
    level: make("i"),
    latency: make("span"),
    misses: make("td.number.misses"),
  };
  const name = button(".name", car.name, null, { title: `Follow ${car.name}` });
  const bar = car.budget_ms !== null && make("span.bar", {}, cells.level);
  cells.row = make(
    "tr",
    {},
    cells.position,
    make("th", { scope: "row" }, make("div.driver", {}, numberChip(index + 1, carColour(index, seat)), name)),
    cells.gap,
    cells.lap,
    make("td.latency", {}, cells.latency, bar),
    cells.misses,
  );
  return cells;
}

/** @param {Record<string, HTMLElement>} cells @param {RaceInfo} race @param {CarInfo} info @param {CarFrame} car */
function fillRow(cells, race, { budget_ms, connected }, car) {
  write(cells.position, car.position);
  write(cells.gap, gap(car));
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

/** @param {CarFrame} car */
function gap({ status, position, gap_s, distance_m }) {
  if (status === "retired") return "out";
  if (distance_m <= 0) return NOTHING;
  return position === 1 ? "leader" : `+${gap_s.toFixed(1)}`;
}
