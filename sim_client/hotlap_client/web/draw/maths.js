// Small sums that the drawing and the motion share.

export const TAU = 2 * Math.PI;

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
/** @param {number} from @param {number} to @param {number} share */
export const mix = (from, to, share) => from + (to - from) * share;
/** @param {number} value @param {number} period */
export const modulo = (value, period) => ((value % period) + period) % period;

/**
 * The shorter way from `from` to `to` round a circle of this period, with its sign.
 * @param {number} from @param {number} to @param {number} [period]
 */
export const shortest = (from, to, period = TAU) => modulo(to - from + period / 2, period) - period / 2;

/**
 * The share of a gap to close in `seconds`, so that easing is alike at any display rate.
 * @param {number} seconds @param {number} timeConstant
 */
export const easing = (seconds, timeConstant) => 1 - Math.exp(-seconds / timeConstant);

/**
 * Where the segments ab and cd cross, as a share of each; null if they do not.
 * @param {Point} a @param {Point} b @param {Point} c @param {Point} d
 */
export function crossing(a, b, c, d) {
  const [ux, uy, vx, vy] = [b.x - a.x, b.y - a.y, d.x - c.x, d.y - c.y];
  const area = ux * vy - uy * vx;
  const first = ((c.x - a.x) * vy - (c.y - a.y) * vx) / area;
  const second = ((c.x - a.x) * uy - (c.y - a.y) * ux) / area;
  return first >= 0 && first < 1 && second >= 0 && second < 1 ? [first, second] : null;
}

/** @param {Point[]} points */
export function bounds(points) {
  const box = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  for (const { x, y } of points) {
    box.left = Math.min(box.left, x);
    box.right = Math.max(box.right, x);
    box.bottom = Math.min(box.bottom, y);
    box.top = Math.max(box.top, y);
  }
  return box;
}

/**
 * Numbers from 0 to 1 that are the same on every visit, so a track keeps its scenery.
 * @param {number} seed
 */
export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
