// Turns keys and buttons into commands. Whatever has the focus keeps the keys that it needs.

import { targetOf } from "./dom.js";
import { isTyping, letterOf } from "./race/controls.js";

/** @type {Record<string, string>} */
const KEYS = {
  r: "record",
  backspace: "discard",
  c: "camera",
  t: "telemetry",
  n: "next",
  f: "fight",
  p: "pause",
  enter: "confirm",
  escape: "escape",
};
/** @type {Record<string, string>} */
const REPLAY_KEYS = { " ": "pause", arrowleft: "back", arrowright: "forward" };

/** @param {(command: string) => void} run @param {Controls} controls @param {() => boolean} isReplay */
export function listenForCommands(run, controls, isReplay) {
  controls.isCommand = (event) => letterOf(event) in KEYS;
  addEventListener("keydown", (event) => {
    const key = letterOf(event);
    if (targetOf(event).closest?.(".sheet")) return;
    const command = (isReplay() && REPLAY_KEYS[key]) || (!controls.controlOf(event) && KEYS[key]);
    if (!command || (isTyping(event) && key !== "escape")) return;
    if (["enter", " "].includes(key) && targetOf(event).matches?.("button, a, summary, #lobby *")) return;
    event.preventDefault();
    if (!event.repeat || command === "back" || command === "forward") run(command);
  });

  /** @param {Event} event */
  const buttonOf = (event) => /** @type {HTMLElement | null} */ (targetOf(event).closest?.("#stage button"));
  addEventListener("click", (event) => {
    const pressed = buttonOf(event);
    // After a click or a tap the keys are the game's again: Enter must not press this once more.
    if (event.detail) pressed?.blur();
    if (pressed?.dataset.command) run(pressed.dataset.command);
  });

  // While one finger is down, another makes no click. So the instruments go by the touch itself.
  /** @param {TouchEvent} event */
  const onLift = (event) => {
    const [pressed, { clientX, clientY }] = [buttonOf(event), event.changedTouches[0]];
    if (!pressed?.dataset.command || !pressed.closest("#hud") || !event.cancelable) return;
    event.preventDefault(); // or a first finger would click as well
    if (pressed.contains(document.elementFromPoint(clientX, clientY))) run(pressed.dataset.command);
  };
  addEventListener("touchend", onLift, { passive: false });
}
