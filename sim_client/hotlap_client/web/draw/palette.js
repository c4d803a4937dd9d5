// Colours and type for the canvases. A car also bears its place, so colour never stands alone.

const CARS = [
  "#38b6ff",
  "#ff7a3d",
  "#c792ff",
  "#2fe0b0",
  "#ff7ab8",
  "#f4f6fa",
  "#a8e04a",
  "#7f96ff",
  "#e0a878",
  "#7fe8f2",
  "#ff5d5d",
  "#b9c2cf",
];

export const ACCENT = "#ffd23f";
export const INK = "#0e131c";
export const PAPER = "#f4f6fa";
export const MUTED = "#a5b0c2";
export const DANGER = "#ff6161";
export const GHOST = "#d9f3ff";

/**
 * One's own car is always the yellow one.
 * @param {number} car @param {number | null} [seat]
 */
export const carColour = (car, seat) => (car === seat ? ACCENT : CARS[car % CARS.length]);

/** @param {number} pixels */
export const font = (pixels) => `700 ${pixels}px system-ui, sans-serif`;

/** @param {string} colour @param {number} light */
export function shade(colour, light) {
  /** @param {number} at */
  const channel = (at) => Math.round(parseInt(colour.slice(at, at + 2), 16) * light);
  return `rgb(${channel(1)} ${channel(3)} ${channel(5)})`;
}
