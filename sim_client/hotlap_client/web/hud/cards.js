// The cards that come up over the track: before the start, in a pause, and at the end.

import { byId, childrenOf, make, numberChip, rebuild, show, toast, write } from "../dom.js";
import { carColour } from "../draw/palette.js";
import { lapTime, milliseconds, NOTHING, ordinal, raceTitle } from "../format.js";
import { nextChallenge } from "../lobby/challenge.js";
import { TICK_RATE } from "../race/playout.js";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/**
 * Shows the card that the visit calls for, if any, and returns its name.
 * @param {Visit | null} visit @param {Lobby} lobby
 */
export function showCard(visit, lobby) {
  const name = visit ? cardFor(visit) : null;
  for (const card of childrenOf("cards")) show(card, card.dataset.card === name);
  show(byId("cards"), name);
  if (name === "waiting") fillWaiting(visit, lobby.info?.invite_url);
  if (name === "result") fillResult(visit, lobby);
  if (name === "trouble") fillTrouble(visit.feed);
  return name;
}

/** @param {Visit} visit */
function cardFor({ feed, seat, isReplay }) {
  if (feed.link === "refused" && !feed.race?.result) return "trouble";
  if (!feed.ready) return feed.link === "lost" ? "trouble" : null;
  if (isReplay) return null;
  if (feed.race.phase === "cancelled") return "trouble";
  if (feed.over || seat?.done) return "result";
  if (feed.race.phase === "paused") return seat ? "paused" : null;
  return feed.race.phase === "waiting" && feed.race.cars.some((car) => !car.ready) ? "waiting" : null;
}

/** @param {Feed} feed */
function fillTrouble({ link, refusal, race }) {
  const reason = link === "lost" ? "the server cannot be reached; trying again" : refusal?.message;
  const calledOff = race?.phase === "cancelled" && ["this race was called off", race.cancelled_because];
  write(byId("trouble"), calledOff ? calledOff.filter(Boolean).join(": ") : reason);
}

/** @param {Visit} visit @param {string | null} inviteUrl */
function fillWaiting({ feed, seat }, inviteUrl) {
  const { race } = feed;
  const me = race.cars[feed.seat];
  write(byId("waiting-title"), raceTitle(race));
  rebuild(byId("roster"), [race.cars, feed.seat], () =>
    race.cars.map((car, index) => {
      const state = car.ready ? "✓ ready" : car.connected ? "not ready" : "not here yet";
      return make("li", {}, driver(feed, index), make("span.dim", {}, car.human ? state : "model"));
    }),
  );
  show(byId("join"), !seat && race.joinable);
  show(byId("ready"), me && !me.ready);
  show(byId("start-now"), me?.ready && feed.owner);
  show(byId("invite"), seat && race.joinable);

  const local = LOOPBACK.includes(location.hostname);
  const link = `${(local && inviteUrl) || location.origin}/#race=${race.id}`;
  if (byId("invite-link").value !== link) byId("invite-link").value = link;
  show(byId("invite-local"), local && !inviteUrl);
}

export function copyInvite() {
  const field = byId("invite-link");
  field.select();
  // A plain-HTTP page has no navigator.clipboard. This older way works on every origin.
  const copied = document.execCommand("copy");
  toast(copied ? "The link is copied" : "Copy the selected link");
  if (copied) field.blur();
}

/** @param {Feed} feed @param {number} index */
function driver(feed, index) {
  const name = make("span.name", {}, feed.race.cars[index].name);
  return make("span.driver", {}, numberChip(index + 1, carColour(index, feed.seat)), name);
}

/** @param {Visit} visit @param {Lobby} lobby */
function fillResult({ feed, seat }, lobby) {
  const { race, frame } = feed;
  const order = [...race.cars.keys()].sort((a, b) => frame.cars[a].position - frame.cars[b].position);
  const [headline, detail] = verdict(feed, seat, order);
  write(byId("result-title"), raceTitle(race));
  write(byId("headline"), headline);
  write(byId("result-detail"), detail);

  /** @type {[number, (string | number)[]][]} */
  const rows = order.map((index) => [index, resultCells(feed, index)]);
  rebuild(byId("result-table").tBodies[0], [race.id, rows], () =>
    rows.map(([index, cells]) =>
      make(
        index === feed.seat ? "tr.followed" : "tr",
        {},
        make("td.position", {}, frame.cars[index].position),
        make("th", { scope: "row" }, driver(feed, index)),
        ...cells.map((text) => make("td.number", {}, text)),
      ),
    ),
  );

  const online = feed.link === "open";
  const challenge = seat?.car && nextChallenge(seat.ticket.request, seat.car, lobby.tracks);
  show(byId("rematch"), seat && online);
  show(byId("challenge"), challenge && online);
  write(byId("challenge"), challenge?.label ?? "");
  show(byId("save-demo"), seat?.demo.ticks);
  write(byId("save-demo"), `Save demo (${((seat?.demo.ticks ?? 0) / TICK_RATE).toFixed(0)} s)`);
  show(byId("see-replay"), race.result && lobby.hasResults && online);
  show(byId("result-leave"), online || feed.link === "refused");
  const rematchNote = seat && race.next_race ? "A rematch is waiting for you." : "";
  write(byId("result-note"), online ? rematchNote : "The server has closed this race.");
}

/** @param {Feed} feed @param {Seat | null} seat @param {number[]} order */
function verdict({ race, frame, seat: mine }, seat, order) {
  const [first, second] = order.map((index) => ({ ...frame.cars[index], ...race.cars[index] }));
  const me = seat?.car;
  if (!me) return [first.status === "finished" ? `${first.name} wins` : "The race is over", ""];
  if (me.status !== "finished") return ["You did not finish", ""];
  const best = `Best lap ${lapTime(me.best_lap_s)}`;
  if (seat.ghost && !second) {
    const lead = seat.ghost.lap_s - me.best_lap_s;
    const margin = `${best}, ${Math.abs(lead).toFixed(2)} s ${lead > 0 ? "quicker" : "slower"}`;
    return [lead > 0 ? "You beat the ghost!" : "The ghost was quicker", margin];
  }
  if (!second) return ["Finished", best];
  if (me.position === 1) return [race.cars[mine].pupil ? "You and the model win!" : "You win!", best];
  return [`${ordinal(me.position)} place`, `${me.gap_s.toFixed(2)} s behind ${first.name}`];
}

/** @param {Feed} feed @param {number} index */
function resultCells({ race, frame }, index) {
  const [car, result] = [frame.cars[index], race.result?.cars[index]];
  const isPolicy = race.cars[index].budget_ms !== null;
  const unfinished = car.status === "retired" ? "retired" : race.result ? "not finished" : "racing…";
  const winning = result?.time_s ? lapTime(result.time_s) : "winner";
  return [
    car.status !== "finished" ? unfinished : car.position === 1 ? winning : `+${car.gap_s.toFixed(2)}`,
    lapTime(car.best_lap_s),
    car.crashes,
    milliseconds(result?.latency_ms.p99 ?? null),
    isPolicy ? car.misses : NOTHING,
  ];
}
