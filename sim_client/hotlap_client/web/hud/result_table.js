// The order and the times on the result card, and a driver's own laps.

import { byId, make, placeChip, rebuild } from "../dom.js";
import { carColour } from "../draw/palette.js";
import { carName, lapTime, milliseconds, NOTHING, signed } from "../format.js";

/** @param {Visit} visit @param {number[]} laps */
export function showResult({ feed, ghost }, laps) {
  const { race, frame, seat } = feed;
  const order = [...race.cars.keys()].sort((a, b) => frame.cars[a].position - frame.cars[b].position);
  const rows = order.map((car) => ({ car, place: frame.cars[car].position, cells: cellsOf(feed, car) }));
  rebuild(byId("result-table").tBodies[0], [race.id, rows], () =>
    rows.map(({ car, place, cells }) => {
      const chip = placeChip(order.length > 1 ? place : "", carColour(car, seat));
      const name = make("span.driver", {}, chip, make("span.name", {}, carName(race, car)));
      return make(
        car === seat ? "tr.followed" : "tr",
        {},
        make("th", { scope: "row" }, name),
        ...cells.map((text) => make("td.number", {}, text)),
      );
    }),
  );

  const listed = ghost || laps.length > 1 ? laps : [];
  rebuild(byId("own-laps"), [listed, ghost?.lapSeconds], () =>
    listed.map((seconds, lap) => {
      const gap = ghost && seconds - ghost.lapSeconds;
      const against = ghost && make(gap < 0 ? "b.ahead" : "b.behind", {}, ` ${signed(gap)}`);
      return make("li", {}, make("small", {}, `Lap ${lap + 1} `), lapTime(seconds), against);
    }),
  );
}

/** @param {Feed} feed @param {number} index */
function cellsOf({ race, frame }, index) {
  const [car, result] = [frame.cars[index], race.result?.cars[index]];
  const unfinished = car.status === "retired" ? "retired" : race.result ? "not finished" : "racing…";
  const winning = result?.time_s ? lapTime(result.time_s) : "winner";
  return [
    car.status !== "finished" ? unfinished : car.position === 1 ? winning : signed(car.gap_s),
    lapTime(car.best_lap_s),
    car.crashes,
    milliseconds(result?.latency_ms.p99 ?? null),
    race.cars[index].budget_ms === null ? NOTHING : car.misses,
  ];
}
