// Finds where the whole track can be drawn largest without going under a panel.

import { MapCamera } from "./cameras.js";

const MARGIN = 16; // pixels

/**
 * `stage` and `panels` are rectangles of the window. The result is measured from the stage.
 * @param {Course} course @param {DOMRect} stage @param {DOMRect[]} panels
 */
export function clearArea(course, stage, panels) {
  const tops = [stage.top, ...panels.map(({ bottom }) => bottom)];
  const lefts = [stage.left, ...panels.map(({ right }) => right)];
  const bottoms = [stage.bottom, ...panels.map(({ top }) => top)];
  let best = { scale: 0, area: { left: 0, top: 0, width: stage.width, height: stage.height } };
  for (const top of tops) {
    for (const bottom of bottoms) {
      const inRow = panels.filter((panel) => panel.bottom > top && panel.top < bottom);
      for (const left of lefts) {
        const right = Math.min(stage.right, ...inRow.filter((p) => p.right > left).map((p) => p.left));
        const area = {
          left: Math.round(left - stage.left + MARGIN),
          top: Math.round(top - stage.top + MARGIN),
          width: Math.round(right - left - 2 * MARGIN),
          height: Math.round(bottom - top - 2 * MARGIN),
        };
        const { scale } = new MapCamera(course.extent, area);
        if (scale > best.scale) best = { scale, area };
      }
    }
  }
  return best.area;
}
