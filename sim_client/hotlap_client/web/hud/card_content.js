// What the card over the track says and offers. The server decides all that concerns the party.

import { lapTime, raceTitle } from "../format.js";
import { TICK_RATE } from "../race/playout.js";

/** @type {Choice} */
const LOBBY = { command: "leave", label: "Lobby", key: "Esc" };
/** @type {Choice} */
const REPLAY = { command: "replay", label: "Replay" };

/** @param {number} seconds @returns {Choice} */
const demoChoice = (seconds) => ({ command: "save", label: `Download demo (${Math.ceil(seconds)} s)` });

/** @param {Offer} offer @returns {Choice} */
const choiceOf = ({ action, label, settings }) => ({ command: action, label, settings });

/** @param {string} clause */
const sentence = (clause) => `${clause[0].toUpperCase()}${clause.slice(1)}.`;

/** @param {string} reason @returns {CardContent} */
const redFlag = (reason) => ({ kind: "trouble", headline: "Red flag", detail: sentence(reason), others: [LOBBY] });

/** @param {Router} router @param {boolean} hasGarage @returns {CardContent | null} */
export function cardContent({ visit, home, trouble }, hasGarage) {
  if (home || !visit) return trouble ? redFlag(trouble) : null;
  const { feed, seat, aftermath } = visit;
  if (aftermath) return whatIsLeft(aftermath);
  if (feed.link === "refused" && !feed.race?.result) return redFlag(feed.refusal.message);
  if (!feed.ready) return feed.link === "lost" ? redFlag("the server cannot be reached; trying again") : null;
  if (visit.isReplay) return null;
  if (seat?.leaving) {
    const [main, stay] = [
      { command: "leave", label: "Leave" },
      { command: "escape", label: "Stay", key: "Esc" },
    ];
    return { kind: "question", headline: "Leave the race?", detail: feed.update.leave_warning, main, others: [stay] };
  }
  if (visit.invitation && !visit.spectating && feed.race.phase !== "waiting") {
    return {
      ...{ kind: "invitation", title: raceTitle(feed.race), headline: "You are invited" },
      detail: feed.over ? "The party is between races." : "This race has started, so your seat will be in the next.",
      main: { command: "join", label: "Join the party" },
      others: [{ command: "spectate", label: "Just watch" }, LOBBY],
    };
  }
  return feed.update.card && fromServer(visit, feed.update.card, hasGarage);
}

/** @param {Visit} visit @param {Card} card @param {boolean} hasGarage @returns {CardContent} */
function fromServer(visit, { kind, headline, detail, note, laps_s, main, others }, hasGarage) {
  const { feed, seat, ghost } = visit;
  const content = { kind, title: raceTitle(feed.race), headline, detail, note, laps: laps_s };
  if (ghost && laps_s.length && feed.race.cars.length === 1) {
    const best = Math.min(...laps_s);
    const lead = ghost.lapSeconds - best;
    content.headline = lead > 0 ? "You beat the ghost!" : "The ghost was quicker";
    content.detail = `Best lap ${lapTime(best)}, ${Math.abs(lead).toFixed(2)} s ${lead > 0 ? "quicker" : "slower"}`;
  }
  const company = feed.update.party?.members.filter(({ state }) => state !== "left").length > 1;
  const label = company ? "Leave the party" : feed.update.leave_warning ? "Leave" : "Lobby";
  const leave = { command: "escape", label, key: "Esc" };
  if (!feed.live) return { ...content, note: offlineNote(visit), others: [leave] };

  const ended = kind === "result";
  const extras = [
    ended && seat?.car && hasGarage && { command: "clone", label: "Clone me" },
    ended && seat?.recordedTicks && demoChoice(seat.recordedTicks / TICK_RATE),
    ended && feed.race.stored && REPLAY,
  ];
  return {
    ...content,
    main: visit.isExhibition ? { command: "again", label: "Run again" } : main && choiceOf(main),
    others: [...others.map(choiceOf), ...extras.filter(Boolean), leave],
  };
}

/** @param {Visit} visit */
function offlineNote({ feed, seat }) {
  if (feed.over && (feed.link === "refused" || feed.update.party?.open === false))
    return "The server has closed this race.";
  const kept = feed.over && feed.race.stored && seat?.recordedTicks ? " Your demo is stored there, under History." : "";
  return `The server cannot be reached. Trying again…${kept}`;
}

/** @param {StoredRace} race @returns {CardContent} */
function whatIsLeft(race) {
  const winner = race.cars.find(({ position, time_s }) => position === 1 && time_s);
  const recorded = race.cars.find(({ recorded_s }) => recorded_s);
  const facts = [
    winner && `${winner.name} won in ${lapTime(winner.time_s)}.`,
    race.ended_because && `It ended because ${race.ended_because}.`,
  ];
  return {
    ...{ kind: "over", title: raceTitle(race), headline: "This race is over" },
    detail: facts.filter(Boolean).join(" "),
    main: REPLAY,
    others: recorded ? [demoChoice(recorded.recorded_s), LOBBY] : [LOBBY],
  };
}
