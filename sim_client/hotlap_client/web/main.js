// Hotlap's page: what each command does, and the loops that keep the picture and the lobby fresh.

import { ApiError, path, post, request } from "./api.js";
import { byId, complain, copyLink, toast } from "./dom.js";
import { driver } from "./driver.js";
import { Garage } from "./garage/garage.js";
import { Teacher } from "./garage/teacher.js";
import { Lobby } from "./lobby/lobby.js";
import { session } from "./memory.js";
import { Controls } from "./race/controls.js";
import { downloadDemo } from "./race/demo.js";
import { Router } from "./router.js";
import { listenForCommands } from "./shortcuts.js";
import { Stage } from "./stage.js";

const LOBBY_EVERY_MS = 2000;
const GHOST_LAPS = 3; // the first is from a standing start, so it takes more to match a flying lap

const lobby = new Lobby(run);
const controls = new Controls(byId("pads").querySelectorAll("button"));
// Exported so that tests and benchmarks can see what has been drawn.
export const stage = new Stage(lobby, run);
export const router = new Router(lobby, controls);
router.sheets = { garage: new Garage(run), class: new Teacher(lobby, run) };
let busy = false;

/**
 * Takes the seat that a call gives. With `ready`, it does not wait for another press.
 * @param {() => Promise<Ticket>} call @param {boolean} ready
 */
async function travel(call, ready) {
  const from = router.visit;
  if (from) from.travelling = true;
  try {
    const { race, token } = await call();
    router.readyFor = ready ? race : null;
    stage.wholeTrack = false;
    await router.goToSeat(token);
  } finally {
    if (from) from.travelling = false;
  }
}

/** @param {RaceSettings} settings @param {{invite?: boolean}} [options] */
const start = (settings, { invite = false } = {}) =>
  travel(() => post("races", { body: { ...settings, ...driver.seat, invite } }), !invite);

/** @param {RaceSettings} settings @param {boolean} ready */
function change(settings, ready) {
  const { party, key } = router.visit.seat;
  if (!settings.ghost) lobby.setup.choose(settings);
  return travel(() => post(path`parties/${party}`, { method: "PUT", body: settings, token: key }), ready);
}

/** A visitor may have only a few races, and nobody leaves one that has no person in it. */
async function stopExhibition() {
  const last = session.get("exhibition");
  if (last) await request(path`races/${last.race}`, { method: "DELETE" }).catch(() => {});
}

/**
 * Commands that take the viewer elsewhere. One runs at a time.
 * @type {Record<string, (...details: any[]) => unknown>}
 */
const JOURNEYS = {
  drive: () => start(lobby.setup.settings),
  invite: () => start(lobby.setup.settings, { invite: true }),
  ghost: (track, { race, car, lap }) => start({ track, laps: GHOST_LAPS, opponents: [], ghost: { race, car, lap } }),
  replayGhost() {
    const { feed, followed } = router.visit;
    const laps = feed.race.result.cars[followed].laps_s;
    return JOURNEYS.ghost(feed.race.track, { race: feed.id, car: followed, lap: laps.indexOf(Math.min(...laps)) });
  },
  async exhibition(settings = lobby.setup.exhibition) {
    await stopExhibition();
    const { race } = await post("races", { body: { ...settings, key: driver.key } });
    session.set("exhibition", { race, settings });
    await router.go(path`#race=${race}`, { replace: !router.home });
  },
  again: () => JOURNEYS.exhibition(session.get("exhibition").settings),
  stop: () => request(path`races/${router.visit.feed.id}`, { method: "DELETE" }),
  join() {
    const { feed, invitation } = router.visit;
    const door = invitation ? path`parties/${invitation}/members` : path`races/${feed.id}/seats`;
    return travel(() => post(door, { body: driver.seat }), false);
  },
  rematch() {
    const { feed, seat } = router.visit;
    return travel(() => post(path`races/${feed.id}/rematch`, { token: seat.key }), true);
  },
  async change(settings) {
    if (settings) return change(settings, router.visit.feed.update.card?.kind !== "room");
    await lobby.refresh();
    stage.cards.edit(router.visit);
  },
  edited: () => change(stage.cards.editedSettings, false).then(() => stage.cards.closeEditor()),
  watch: () => router.go(path`#race=${router.visit.feed.id}`),
  replay() {
    const { feed, seat } = router.visit;
    session.set("back", seat && { replay: feed.id, to: path`#party=${seat.party}` });
    const car = feed.seat ?? router.visit.aftermath?.cars.findIndex(({ mine }) => mine) ?? -1;
    return router.go(path`#replay=${feed.id}` + (car < 0 ? "" : `&car=${car}`));
  },
  async clone() {
    const { feed, seat } = router.visit;
    if (feed.update.party.members.every(({ you, state }) => you || state === "left")) await seat.leave();
    await router.go("#garage=clone");
  },
  raceModel: (name, track) => start(lobby.settingsOn(track, { opponents: [{ name, pace: "full" }] })),
  correctModel: (pupil, track) => start(lobby.settingsOn(track, { opponents: [], pupil })),
  async final(call) {
    await router.go(path`#race=${(await call()).race}`);
  },
  async rejoin() {
    if (!(await router.goToSeat())) toast("That party is over");
  },
  async giveUp() {
    await request(path`parties/${lobby.driver.party}/members/me`, { method: "DELETE" });
    await lobby.refresh();
  },
  async leave() {
    const { visit } = router;
    const back = session.get("back");
    if (router.home) return;
    if (visit?.isReplay && back?.replay === visit.feed.id) {
      session.set("back", null);
      return router.go(back.to);
    }
    if (visit?.isExhibition) stopExhibition();
    await visit?.seat?.leave();
    await router.go("");
  },
};

/**
 * Commands that need a race on the screen.
 * @type {Record<string, (visit: Visit) => unknown>}
 */
const COMMANDS = {
  camera: () => (stage.wholeTrack = !stage.wholeTrack),
  telemetry: () => (stage.telemetry = !stage.telemetry),
  next: (visit) => visit.follow(visit.followed + 1),
  fight: (visit) => visit.followFights(!visit.director),
  record: ({ feed, seat }) => seat?.command(feed.update.recording ? "stop_recording" : "record"),
  discard: ({ seat }) => seat?.command("discard"),
  pause({ feed, seat }) {
    if (feed.timeline) stage.replayBar.togglePlay();
    else if (feed.update.can_pause) seat.command(feed.race.phase === "paused" ? "resume" : "pause");
    else if (feed.update.leave_warning) toast("A race with other people cannot be paused");
  },
  back: () => stage.replayBar.skip(-1),
  forward: () => stage.replayBar.skip(1),
  ready: ({ seat }) => seat.setReady(true),
  unready: ({ seat }) => seat.setReady(false),
  start: ({ seat }) => seat.command("start"),
  resume: ({ seat }) => seat.command("resume"),
  take_wheel: ({ seat }) => seat.command("take_wheel"),
  spectate: (visit) => (visit.spectating = true),
  copy: () => copyLink(byId("invite-link")),
};

/** Esc closes what is open. In a race it asks first. */
function retreat() {
  const { feed, seat } = router.visit ?? {};
  if (stage.cards.shown === "editor") return stage.cards.closeEditor();
  if (!feed?.update?.leave_warning) return run("leave");
  seat.leaving = !seat.leaving;
  if (seat.leaving && feed.update.can_pause) seat.command("pause");
}

/** @param {string} command @param {...unknown} details @returns {Promise<unknown>} */
async function run(command, ...details) {
  const { visit } = router;
  if (router.sheet && !(command in JOURNEYS)) return;
  if (command === "escape") return retreat();
  if (command === "confirm") return router.home ? lobby.confirm() : stage.cards.confirm();
  if (command === "save") return downloadDemo(visit.feed.id, visit.key).catch(complain);
  if (command in COMMANDS && visit?.feed.ready) COMMANDS[command](visit);
  if (!(command in JOURNEYS) || busy) return;
  busy = true;
  try {
    await JOURNEYS[command](...details);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    complain(error);
  } finally {
    busy = false;
  }
}

/** @param {number} nowMs */
function paint(nowMs) {
  requestAnimationFrame(paint);
  for (const command of controls.padCommands()) run(command);
  router.visit?.seat?.wheel.poll();
  stage.draw(router, nowMs);
}

async function keepLobbyFresh() {
  const needed = router.home || !lobby.info || router.visit?.feed.link === "refused";
  try {
    if (needed && !document.hidden) await router.refreshLobby();
  } finally {
    setTimeout(keepLobbyFresh, LOBBY_EVERY_MS);
  }
}

listenForCommands(run, controls, () => Boolean(router.visit?.feed.timeline));
document.addEventListener("visibilitychange", () => router.visit?.seat?.noteHidden(document.hidden));
await lobby.refresh(); // first, since it brings the visitor's pass that sockets are counted by
router.route();
setTimeout(keepLobbyFresh, LOBBY_EVERY_MS);
requestAnimationFrame(paint);
