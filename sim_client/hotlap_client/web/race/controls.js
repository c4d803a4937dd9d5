// Keys, touch and gamepad, read as one wheel and two pedals.

const THROTTLE = { held: 1, released: 0.4, brake: 0 };
const DEAD_ZONE = 0.12;

// By place on the keyboard, so that the four keys stay together in any layout.
const KEYS = {
  ArrowLeft: "left", KeyA: "left",
  ArrowRight: "right", KeyD: "right",
  ArrowUp: "go", KeyW: "go",
  ArrowDown: "brake", KeyS: "brake",
};

// Buttons of the standard gamepad mapping.
const PAD = { a: 0, b: 1, leftTrigger: 6, rightTrigger: 7, left: 14, right: 15 };
const PAD_COMMANDS = { 2: "record", 3: "camera", 5: "next", 8: "pause", 9: "confirm" };

export const isDrivingKey = (event) => event.code in KEYS;

/** Whether a key press is meant for a form or for the browser. */
export function isTyping(event) {
  const inField = event.target.matches?.("input:not([type=range]), select, textarea");
  return inField || event.ctrlKey || event.metaKey || event.altKey;
}

export class Controls {
  /** Set while there is a car to drive. It is called at once when a key or a finger moves. */
  onchange = null;
  #held = new Map(); // by key or pointer: the control that it holds
  #padButtons = [];
  #pads;

  /** `pads` are the touch buttons, each with a `data-control`. */
  constructor(pads) {
    this.#pads = [...pads];
    addEventListener("keydown", (event) => {
      if (!this.onchange || !isDrivingKey(event) || isTyping(event)) return;
      event.preventDefault();
      this.#hold(event.code, KEYS[event.code]);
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
      const control = document.elementFromPoint(clientX, clientY)?.dataset.control;
      if (control) this.#hold(pointerId, control);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, ({ pointerId }) => this.#hold(pointerId, undefined));
    }
  }

  /** The fields of an `input` message. */
  read() {
    const held = new Set(this.#held.values());
    const pad = gamepad();
    const pressed = (...names) =>
      Math.max(...names.map((name) => beyondDeadZone(pad?.buttons[PAD[name]]?.value ?? 0)));
    const left = held.has("left") || pressed("left");
    const right = held.has("right") || pressed("right");
    const steer = right - left || beyondDeadZone(pad?.axes[0] ?? 0);
    const go = held.has("go") || pressed("a", "rightTrigger");
    const brake = held.has("brake") || pressed("b", "leftTrigger");
    const [pedal, to] = brake ? [brake, THROTTLE.brake] : [go, THROTTLE.held];
    const throttle = THROTTLE.released * (1 - pedal) + to * pedal;
    return { steer, throttle, hands_on: Boolean(left || right || steer || pedal) };
  }

  /** The commands whose gamepad buttons have gone down since the last call. */
  padCommands() {
    const before = this.#padButtons;
    this.#padButtons = gamepad()?.buttons.map(({ pressed }) => pressed) ?? [];
    return Object.keys(PAD_COMMANDS)
      .filter((index) => this.#padButtons[index] && !before[index])
      .map((index) => PAD_COMMANDS[index]);
  }

  #hold(holder, control) {
    if (this.#held.get(holder) === control) return;
    if (control) this.#held.set(holder, control);
    else this.#held.delete(holder);
    const held = new Set(this.#held.values());
    for (const pad of this.#pads) pad.classList.toggle("held", held.has(pad.dataset.control));
    this.onchange?.();
  }
}

// Some browsers have no gamepads on a plain-HTTP origin.
const gamepad = () => (document.hasFocus() ? navigator.getGamepads?.().find(Boolean) : undefined);

function beyondDeadZone(value) {
  return (Math.sign(value) * Math.max(Math.abs(value) - DEAD_ZONE, 0)) / (1 - DEAD_ZONE);
}
