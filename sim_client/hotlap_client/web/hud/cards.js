// The card that comes up over the track: before the start, in a pause, and at the end.

import { button, byId, make, rebuild, show, syncRows, write } from "../dom.js";
import { driver } from "../driver.js";
import { carName } from "../format.js";
import { RaceForm } from "../lobby/race_form.js";
import { cardContent } from "./card_content.js";
import { showResult } from "./result_table.js";

const DEAF_MS = 800; // a result comes up under a thumb that is still driving

export class Cards {
  /** @type {string | null} */
  shown = null; // the kind of the one that is up
  #lobby;
  #run;
  /** @type {Choice | null} */
  #main = null;
  #deafUntil = 0;
  /** @type {{visit: Visit, form: RaceForm} | null} */
  #editor = null;

  /** @param {Lobby} lobby @param {Run} run */
  constructor(lobby, run) {
    this.#lobby = lobby;
    this.#run = run;
    const name = byId("join-name");
    name.oninput = () => (driver.typedName = name.value);
    for (const [id, command] of Object.entries({ join: "join", editor: "edited" })) {
      byId(id).onsubmit = (event) => {
        event.preventDefault();
        run(command);
      };
    }
  }

  get editedSettings() {
    const [before, now] = [this.#editor.visit.feed.update.party.settings, this.#editor.form.settings];
    const ghost = now.track === before.track ? before.ghost : null;
    return { ...before, ...now, ghost };
  }

  /** @param {Visit} visit */
  edit(visit) {
    const form = new RaceForm(byId("editor"), byId("editor-fields"));
    form.offer(this.#lobby.tracks, this.#lobby.info?.opponents ?? []);
    form.fill(visit.feed.update.party.settings);
    this.#editor = { visit, form };
  }

  closeEditor() {
    this.#editor = null;
    byId("editor-fields").replaceChildren();
  }

  /** What Enter does. */
  confirm() {
    if (this.shown === "editor") byId("editor").requestSubmit();
    else if (this.#main && performance.now() > this.#deafUntil) this.#run(this.#main.command, this.#main.settings);
  }

  /** @param {Router} router */
  update(router) {
    const { visit } = router;
    const content = cardContent(router, Boolean(this.#lobby.info?.garage));
    if (this.#editor && (this.#editor.visit !== visit || !content || !visit.feed.update.owner)) this.closeEditor();
    const kind = this.#editor ? "editor" : (content?.kind ?? null);
    if (kind === "result" && this.shown === null) this.#deafUntil = performance.now() + DEAF_MS;
    [this.shown, this.#main] = [kind, content?.main];
    show(byId("cards"), kind);
    show(byId("editor"), this.#editor);
    show(byId("card"), !this.#editor);
    byId("card").inert = performance.now() < this.#deafUntil;
    if (!content) return;

    byId("card").dataset.kind = content.kind;
    write(byId("card-title"), content.title ?? "");
    write(byId("headline"), content.headline);
    write(byId("card-detail"), content.detail ?? "");
    write(byId("card-note"), content.note ?? "");
    show(byId("result-table"), content.kind === "result");
    show(byId("own-laps"), content.kind === "result");
    show(byId("key-list"), content.kind === "paused");
    if (content.kind === "result") showResult(visit, content.laps);
    this.#showParty(visit, content.kind);
    this.#showChoices(content);
  }

  /** @param {Visit | null} visit @param {string} kind */
  #showParty(visit, kind) {
    const { party, race } = visit?.feed.update ?? {};
    const rows = kind === "room" || (kind === "result" && party?.members.length > 1) ? roster(race, party, kind) : [];
    show(byId("roster"), rows.length);
    rebuild(byId("roster"), rows, () =>
      rows.map(([name, role, state]) =>
        make(
          "li",
          {},
          make("span.name", {}, name, make("small", {}, role)),
          make(state === "ready" ? "span.ahead" : "span.dim", {}, state),
        ),
      ),
    );
    show(byId("invite"), kind === "room" && party?.open && party.settings);
    show(byId("invite-local"), this.#lobby.isPrivate);
    const link = party ? `${this.#lobby.origin}/#party=${party.id}` : "";
    if (byId("invite-link").value !== link) byId("invite-link").value = link;
  }

  /** @param {CardContent} content */
  #showChoices({ main, others }) {
    const joining = main?.command === "join";
    if (joining && byId("join").hidden) byId("join-name").value = driver.typedName;
    show(byId("join"), joining);
    if (joining) write(byId("join-button"), main.label);
    const choices = main && !joining ? [{ ...main, key: "Enter" }, ...others] : others;
    syncRows(
      byId("choices"),
      choices,
      ({ command, settings }) => `${command} ${Boolean(settings)}`,
      ({ command, label, key, settings }) => {
        // The first click of a double one may have put another button under the pointer.
        const press = (/** @type {MouseEvent} */ event) => event.detail < 2 && this.#run(command, settings);
        const choice = button(key === "Enter" ? ".primary" : "", label, press, { name: command });
        if (key) choice.append(make("kbd", {}, key));
        return choice;
      },
    );
  }
}

/**
 * A name, a role and a state for each. A result has a table of the models already.
 * @param {RaceInfo} race @param {PartyInfo | null} party @param {string} kind
 */
function roster(race, party, kind) {
  const people =
    party?.members.map(({ name, you, host, state }) => [
      name,
      `${you ? " you" : ""}${you && host ? "," : ""}${host ? " host" : ""}`,
      state,
    ]) ?? race.cars.filter((car) => car.human).map(({ name, ready }) => [name, "", ready ? "ready" : "not ready"]);
  const models = race.cars.flatMap((car, index) => (car.human ? [] : [[carName(race, index), "", "model"]]));
  return kind === "room" ? [...people, ...models] : people;
}
