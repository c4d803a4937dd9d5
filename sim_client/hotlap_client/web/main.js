// Hotlap's page. The address says where we are: the lobby, `#race=ID` or `#replay=ID`.

import { ApiError, request as call, path, post } from "./api.js";
import { byId, complain, toast } from "./dom.js";
import { copyInvite } from "./hud/cards.js";
import { nextChallenge } from "./lobby/challenge.js";
import { Lobby } from "./lobby/lobby.js";
import { tickets } from "./memory.js";
import { Controls } from "./race/controls.js";
import { Visit } from "./race/visit.js";
import { listenForCommands } from "./shortcuts.js";
import { Stage } from "./stage.js";

const LOBBY_EVERY_MS = 2000;
const GHOST_LAPS = 3; // the first is from a standing start, so it takes more to match a flying lap

// Exported so that tests and benchmarks can see what has been drawn.
export const stage = new Stage();
/** @type {Visit | null} */
export let visit = null;

const lobby = new Lobby((...lap) => run("ghost", ...lap));
const controls = new Controls(byId("pads").querySelectorAll("button"));
let home = true;
let busy = false;

function route() {
  const link = new URLSearchParams(location.hash.slice(1));
  const kind = ["race", "replay"].find((name) => link.get(name));
  if (kind === "race" && link.get("seat")) {
    tickets.set(link.get("race"), { token: link.get("seat") });
    history.replaceState(null, "", path`#race=${link.get("race")}`);
    // Opening one's own link again must not give up the seat.
    if (visit?.feed.id === link.get("race") && visit.seat?.ticket.token === link.get("seat")) return;
  }
  home = !kind;
  document.body.classList.toggle("home", home);
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  enter(kind, link.get(kind));
  refreshLobby();
}

/** @param {string} hash @param {{replace?: boolean}} [options] */
function go(hash, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", hash || location.pathname);
  route();
}

/** @param {string | undefined} kind @param {string} id */
function enter(kind, id) {
  visit?.seat?.demo.save().catch(complain); // the Back button gives no chance to ask first
  visit?.close();
  visit = kind ? new Visit(kind, id, home ? null : controls) : null;
  if (!visit) return;
  const { feed, seat } = visit;
  feed.on("race", () => {
    if (seat || !feed.race.next_race || !feed.over) return;
    if (home) enter("race", feed.race.next_race);
    else go(path`#race=${feed.race.next_race}`, { replace: true });
  });
  feed.on("refused", () => {
    if (!seat || feed.seat !== null || feed.refusal.code !== "no_seat") return;
    tickets.set(id, null);
    complain(feed.refusal);
    route();
  });
}

/** Also finds a race to show when there is none, as after a restart of the server. */
async function refreshLobby() {
  await lobby.refresh();
  const { feed, seat } = visit ?? {};
  const next = lobby.backdrop;
  if (!next || next === feed?.id) return;
  const gone = feed?.link === "refused";
  if (home && (!feed || gone || feed.over)) enter("race", next);
  else if (gone && feed.kind === "race" && feed.race && !seat) go(path`#race=${next}`, { replace: true });
}

/** @param {MatchRequest} request @param {Partial<Ticket>} [ticket] */
async function start(request, ticket = {}) {
  const { race, token } = await post("races", { body: { ...request, driver: lobby.setup.name } });
  tickets.set(race, { token, request, ready: true, record: Boolean(request.pupil), ...ticket });
  stage.wholeTrack = false;
  go(path`#race=${race}`, { replace: !home });
}

/**
 * Commands that take the viewer elsewhere. One runs at a time, and only once the demo is safe.
 * @type {Record<string, (...details: any[]) => unknown>}
 */
const JOURNEYS = {
  drive: () => start(lobby.setup.request),
  invite: () => start(lobby.setup.request, { ready: false }),
  async exhibition() {
    // A visitor may have only a few races, and nobody leaves one that has no person in it.
    const last = tickets.get("exhibition");
    if (last) await call(path`races/${last.race}`, { method: "DELETE", token: last.token }).catch(() => {});
    const { race, token } = await post("races", { body: { ...lobby.setup.request, pupil: null } });
    tickets.set("exhibition", { race, token });
    go(path`#race=${race}`);
  },
  async join() {
    const { id } = visit.feed;
    const { token } = await post(path`races/${id}/seats`, { body: { driver: lobby.setup.name } });
    tickets.set(id, { token });
    route();
  },
  async rematch() {
    go(path`#race=${await visit.seat.rematch()}`, { replace: true });
  },
  challenge() {
    const { request } = nextChallenge(visit.seat.ticket.request, visit.seat.car, lobby.tracks);
    lobby.setup.choose(request);
    return start(request);
  },
  ghost: (track, { race, car, lap }) =>
    start({ track, laps: GHOST_LAPS, opponents: [] }, { ghost: { race, car, lap } }),
  replayGhost() {
    const [{ id, race }, car] = [visit.feed, visit.followed];
    const laps = race.result.cars[car].laps_s;
    return JOURNEYS.ghost(race.track, { race: id, car, lap: laps.indexOf(Math.min(...laps)) });
  },
  watch: () => go(path`#race=${visit.feed.id}`),
  replay: () => go(path`#replay=${visit.feed.id}`),
  leave: () => home || go(""),
};

/**
 * Commands that need a race on the screen.
 * @type {Record<string, () => unknown>}
 */
const COMMANDS = {
  camera: () => (stage.wholeTrack = !stage.wholeTrack),
  telemetry: () => (stage.telemetry = !stage.telemetry),
  next: () => visit.follow(visit.followed + 1),
  record: () => visit.seat?.command(visit.feed.recording ? "stop_recording" : "record"),
  discard() {
    if (!visit.seat?.demo.ticks) return;
    visit.seat.command("discard");
    toast("The last five seconds are discarded");
  },
  save: () => visit.seat.demo.save({ again: true }).catch(complain),
  pause() {
    const { feed, seat } = visit;
    if (feed.timeline) stage.replayBar.togglePlay();
    else if (seat?.canPause) seat.command(feed.race.phase === "paused" ? "resume" : "pause");
    else if (seat && !seat.done && feed.race.phase === "running") toast("A race with other people cannot be paused");
  },
  back: () => stage.replayBar.skip(-1),
  forward: () => stage.replayBar.skip(1),
  ready: () => visit.seat.command("ready"),
  start: () => visit.seat.command("start"),
  copy: copyInvite,
};

/** What Enter does: the main thing that is on offer. */
function confirmation() {
  if (home) return lobby.info && "drive";
  if (!visit.seat) return stage.card === "waiting" && visit.feed.race.joinable && "join";
  return { waiting: "ready", paused: "pause", result: "rematch" }[stage.card];
}

/** @param {string} command @param {...unknown} details */
async function run(command, ...details) {
  if (command === "confirm") command = confirmation();
  if (command in COMMANDS && visit?.feed.ready) COMMANDS[command]();
  if (!(command in JOURNEYS) || busy) return;
  busy = true;
  try {
    if (!visit?.seat || (await visit.seat.settle())) await JOURNEYS[command](...details);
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
  visit?.seat?.wheel.poll();
  stage.draw(visit, lobby, home, nowMs);
}

async function keepLobbyFresh() {
  setTimeout(keepLobbyFresh, LOBBY_EVERY_MS);
  const needed = home || !lobby.info || visit.feed.link === "refused";
  if (needed && !document.hidden) await refreshLobby();
}

listenForCommands(run, () => ({ replay: Boolean(visit?.feed.timeline), form: home || stage.card }));
for (const form of [byId("setup"), byId("join")]) {
  form.onsubmit = (event) => {
    event.preventDefault();
    run(event.submitter.getAttribute("value"));
  };
}
addEventListener("hashchange", route);
addEventListener("beforeunload", (event) => visit?.seat?.demo.unsaved && event.preventDefault());
document.addEventListener("visibilitychange", () => {
  if (document.hidden && visit?.seat?.canPause) visit.seat.command("pause");
});
await lobby.refresh(); // first, since it brings the visitor's pass that sockets are counted by
route();
setTimeout(keepLobbyFresh, LOBBY_EVERY_MS);
requestAnimationFrame(paint);
