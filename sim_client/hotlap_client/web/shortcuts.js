// Turns keys and buttons into commands. Whatever has the focus keeps the keys that it needs.

import { targetOf } from "./dom.js";
import { isDrivingKey, isTyping } from "./race/controls.js";

/** @type {Record<string, string>} */
const KEYS = {
  r: "record",
  backspace: "discard",
  c: "camera",
  t: "telemetry",
  tab: "next",
  n: "next",
  p: "pause",
  enter: "confirm",
  escape: "leave",
};
/** @type {Record<string, string>} */
const REPLAY_KEYS = { " ": "pause", arrowleft: "back", arrowright: "forward" };

/**
 * `situation` says whether a `replay` is on, and whether the screen has a `form` to move through.
 * @param {(command: string) => void} run @param {() => {replay: boolean, form: unknown}} situation
 */
export function listenForCommands(run, situation) {
  addEventListener("keydown", (event) => {
    const [key, { replay, form }] = [event.key?.toLowerCase(), situation()];
    const command = (replay && REPLAY_KEYS[key]) || (!isDrivingKey(event) && KEYS[key]);
    if (!command || (isTyping(event) && key !== "escape")) return;
    const focused = event.target !== document.body;
    if (key === "tab" && (form || focused || event.shiftKey)) return;
    if (["enter", " "].includes(key) && targetOf(event).matches("button, a, summary")) return;
    event.preventDefault();
    if (!event.repeat || command === "back" || command === "forward") run(command);
  });

  addEventListener("click", (event) => {
    const pressed = /** @type {HTMLElement | null} */ (targetOf(event).closest("#stage button"));
    // After a click or a tap the keys are the game's again: Enter must not press this once more.
    if (event.detail) pressed?.blur();
    if (pressed?.dataset.command) run(pressed.dataset.command);
  });
}
