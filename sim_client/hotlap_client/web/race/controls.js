// Keys, touch and gamepad, read as one wheel and two pedals.

import { targetOf, toast } from "../dom.js";

export const COASTING_THROTTLE = 0.4;
const DEAD_ZONE = 0.12;

// By place on the keyboard, so that the four keys stay together in any layout.
/** @type {Record<string, string>} */
const KEYS = {
  ArrowLeft: "left",
  KeyA: "left",
  ArrowRight: "right",
  KeyD: "right",
  ArrowUp: "throttle",
  KeyW: "throttle",
  ArrowDown: "brake",
  KeyS: "brake",
};

// Buttons of the standard gamepad mapping.
const PAD_CONTROLS = { 0: "throttle", 1: "brake", 14: "left", 15: "right" };
const [LEFT_TRIGGER, RIGHT_TRIGGER] = [6, 7];
/** @type {Record<string, string>} */
const PAD_COMMANDS = { 2: "record", 3: "camera", 5: "next", 8: "pause", 9: "confirm" };

/**
 * The key's name in lower case. On a layout that is not Latin, a letter goes by its place.
 * @param {KeyboardEvent} event
 */
export function letterOf({ key = "", code = "" }) {
  return (/^[ -~]+$/.test(key) || !code.startsWith("Key") ? key : code.slice(3)).toLowerCase();
}

/**
 * Whether a key press is meant for a form or for the browser.
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
  const inField = targetOf(event).matches?.("input:not([type=range]), select, textarea");
  return inField || event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * From the controls that are held, and a gamepad's stick and two triggers.
 * @param {Set<string>} held @param {number} stick @param {number} pushTrigger @param {number} brakeTrigger
 * @returns {DriverInput}
 */
export function driverInput(held, stick, pushTrigger, brakeTrigger) {
  const steer = Number(held.has("right")) - Number(held.has("left")) || beyondDeadZone(stick);
  const push = held.has("throttle") ? 1 : beyondDeadZone(pushTrigger);
  const brake = held.has("brake") ? 1 : beyondDeadZone(brakeTrigger);
  const throttle = (COASTING_THROTTLE + (1 - COASTING_THROTTLE) * push) * (1 - brake);
  return { steer, throttle, hands_on: Boolean(steer || push || brake || held.has("left")) };
}

export class Controls {
  /**
   * Set while there is a car to drive. It is called at once when a key or a finger moves.
   * @type {(() => void) | null}
   */
  onchange = null;
  /** @type {(event: KeyboardEvent) => boolean} */
  isCommand = () => false;
  #byLetters = false; // they last drove with W, A, S and D, and not with the arrows
  #held = new Map(); // by key or pointer: the control that it holds
  /** @type {boolean[]} */
  #padButtons = [];
  #pads;

  /**
   * `pads` are the touch buttons, each with a `data-control`.
   * @param {Iterable<HTMLElement>} pads
   */
  constructor(pads) {
    this.#pads = [...pads];
    addEventListener("keydown", (event) => {
      if (!this.onchange || !this.controlOf(event) || isTyping(event)) return;
      event.preventDefault();
      this.#hold(event.code, this.controlOf(event));
      this.#byLetters = event.code.startsWith("Key");
    });
    addEventListener("gamepadconnected", ({ gamepad }) => {
      if (gamepad.mapping !== "standard") toast("This browser does not know that gamepad's layout, so it is not used");
    });
    addEventListener("keyup", (event) => this.#hold(event.code, undefined));
    addEventListener("blur", () => {
      for (const holder of this.#held.keys()) this.#hold(holder, undefined);
    });
    for (const pad of this.#pads) {
      pad.onpointerdown = ({ pointerId }) => this.#hold(pointerId, pad.dataset.control);
      pad.oncontextmenu = (event) => event.preventDefault();
    }
    // A thumb slides from left to right without being lifted.
    addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
      if (!this.#held.has(pointerId)) return;
      const control = document.elementFromPoint(clientX, clientY)?.getAttribute("data-control");
      if (control) this.#hold(pointerId, control);
    });
    for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
      addEventListener(type, ({ pointerId }) => this.#hold(pointerId, undefined));
    }
  }

  /**
   * Colemak has R on the brake's key. It brakes for one who drives there, and Shift records.
   * @param {KeyboardEvent} event
   */
  controlOf(event) {
    return this.isCommand(event) && (event.shiftKey || !this.#byLetters) ? undefined : KEYS[event.code];
  }

  /** The fields of an `input` message. */
  read() {
    const pad = gamepad();
    const pressed = Object.entries(PAD_CONTROLS).filter(([index]) => pad?.buttons[Number(index)]?.pressed);
    const held = new Set([...this.#held.values(), ...pressed.map(([, control]) => control)]);
    const [push, brake] = [RIGHT_TRIGGER, LEFT_TRIGGER].map((index) => pad?.buttons[index]?.value ?? 0);
    return driverInput(held, pad?.axes[0] ?? 0, push, brake);
  }

  /** The commands whose gamepad buttons have gone down since the last call. */
  padCommands() {
    const before = this.#padButtons;
    this.#padButtons = gamepad()?.buttons.map(({ pressed }) => pressed) ?? [];
    return Object.keys(PAD_COMMANDS)
      .filter((index) => this.#padButtons[Number(index)] && !before[Number(index)])
      .map((index) => PAD_COMMANDS[index]);
  }

  /** @param {string | number} holder @param {string | undefined} control */
  #hold(holder, control) {
    if (this.#held.get(holder) === control) return;
    if (control) this.#held.set(holder, control);
    else this.#held.delete(holder);
    const held = new Set(this.#held.values());
    for (const pad of this.#pads) pad.classList.toggle("held", held.has(pad.dataset.control));
    this.onchange?.();
  }
}

// Some browsers have no gamepads on a plain-HTTP origin. Without the standard mapping, any axis or
// button may be anything: a pedal at rest can read as full lock.
const gamepad = () =>
  document.hasFocus() ? navigator.getGamepads?.().find((pad) => pad?.mapping === "standard") : undefined;

/** @param {number} value */
function beyondDeadZone(value) {
  return (Math.sign(value) * Math.max(Math.abs(value) - DEAD_ZONE, 0)) / (1 - DEAD_ZONE);
}
