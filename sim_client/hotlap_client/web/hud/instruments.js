// The followed car's place, lap, times and speed, and what is being recorded.

import { byId, show, write } from "../dom.js";
import { carName, lapTime, NOTHING, ordinal, raceTitle, signed } from "../format.js";
import { TICK_RATE } from "../race/playout.js";

const KMH_PER_MPS = 3.6;
const PHASES = {
  waiting: "Waiting",
  countdown: "Live",
  running: "Live",
  paused: "Paused",
  finished: "Ended",
  cancelled: "Ended",
};

/** @param {Visit} visit */
export function showInstruments(visit) {
  const { feed, seat, followed } = visit;
  const { race, frame, hello } = feed;
  const car = frame.cars[followed];
  const kind = !feed.live && !feed.over ? "No signal" : visit.isReplay ? "Replay" : PHASES[race.phase];
  write(byId("race-kind"), kind);
  byId("race-kind").classList.toggle("live", kind === "Live");
  write(byId("race-title"), raceTitle(race));
  write(byId("followed-name"), carName(race, followed));
  const place = visit.placeOf(followed);
  write(byId("place"), place ? ordinal(place) : frame.cars.length > 1 || seat?.ghost ? NOTHING : "Solo");
  write(byId("lap"), `${Math.min(car.lap + 1, race.laps)}/${race.laps}`);
  write(byId("lap-time"), lapTime(car.status === "running" ? car.lap_s : null, 1));
  write(byId("last-lap"), lapTime(car.last_lap_s));
  write(byId("best-lap"), lapTime(car.best_lap_s));
  show(byId("ghost-row"), seat?.ghost);
  const gap = visit.ghostGap;
  write(byId("ghost-gap"), gap === null ? NOTHING : signed(gap));
  byId("ghost-gap").className = gap === null ? "" : gap > 0 ? "behind" : "ahead";

  const share = car.state.at(-2);
  write(byId("speed"), Math.round(share * hello.setting.car.top_speed_mps * KMH_PER_MPS));
  byId("speed-arc").setAttribute("stroke-dasharray", `${(share * 100).toFixed(1)} 200`);

  const { recording } = feed.update;
  const recorded = `${((seat?.recordedTicks ?? 0) / TICK_RATE).toFixed(0)} s`;
  show(byId("recording"), seat?.driving && (recording || seat.recordedTicks));
  byId("recording").classList.toggle("on", recording);
  write(byId("recorded"), recording ? `REC ${recorded}` : `Demo: ${recorded}`);
}
