// The followed car's place, lap, times and speed, and what is being recorded.

import { byId, show, write } from "../dom.js";
import { lapTime, ordinal, raceTitle } from "../format.js";
import { TICK_RATE } from "../race/playout.js";

const KMH_PER_MPS = 3.6;

/** @param {Visit} visit */
export function showInstruments(visit) {
  const { feed, seat, followed } = visit;
  const { race, frame, hello } = feed;
  const car = frame.cars[followed];
  write(byId("race-kind"), visit.isReplay ? "Replay" : feed.over ? "Ended" : "Live");
  write(byId("race-title"), raceTitle(race));
  write(byId("followed-name"), race.cars[followed].name);
  write(byId("place"), ordinal(car.position));
  write(byId("lap"), `${Math.min(car.lap + 1, race.laps)}/${race.laps}`);
  write(byId("lap-time"), lapTime(car.status === "running" ? car.lap_s : null, 1));
  write(byId("last-lap"), lapTime(car.last_lap_s));
  write(byId("best-lap"), lapTime(car.best_lap_s));
  show(byId("ghost-row"), seat?.ghost);
  write(byId("ghost-lap"), lapTime(seat?.ghost?.lap_s));

  const share = car.state.at(-2);
  write(byId("speed"), Math.round(share * hello.setting.car.top_speed_mps * KMH_PER_MPS));
  byId("speed-arc").setAttribute("stroke-dasharray", `${(share * 100).toFixed(1)} 200`);

  const recorded = `${((seat?.demo.ticks ?? 0) / TICK_RATE).toFixed(0)} s`;
  show(byId("recording"), seat && !seat.done && (feed.recording || seat.demo.ticks));
  byId("recording").classList.toggle("on", feed.recording);
  write(byId("recorded"), feed.recording ? `REC ${recorded}` : `Demo: ${recorded}`);
}
