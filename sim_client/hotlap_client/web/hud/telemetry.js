// What the followed car senses and does, and how long its answers have been taking.

import { byId, make, rebuild, write } from "../dom.js";
import { ACCENT, DANGER, font, MUTED } from "../draw/palette.js";
import { Surface } from "../draw/surface.js";
import { count, milliseconds } from "../format.js";
import { HISTORY_TICKS } from "../race/feed.js";

const MISS_ROW = 9; // pixels along the top of the chart

export class Telemetry {
  #chart = new Surface(byId("latency-chart"));
  /** @type {ReturnType<typeof gauge>[]} */
  #state = [];
  #action = [gauge("steer", true), gauge("throttle")];

  constructor() {
    byId("action").append(...this.#action.map(({ row }) => row));
  }

  /** @param {Visit} visit */
  update({ feed, followed }) {
    const [car, { name, budget_ms }] = [feed.frame.cars[followed], feed.race.cars[followed]];
    const angles = feed.hello.setting.sensors.ray_angles_deg;
    rebuild(byId("state"), angles, () => {
      const rays = angles.map((degrees) => gauge(`ray ${degrees > 0 ? "+" : ""}${degrees}°`));
      this.#state = [...rays, gauge("speed"), gauge("steering", true)];
      return this.#state.map(({ row }) => row);
    });
    write(byId("telemetry-name"), name);
    for (const [at, value] of car.state.entries()) this.#state[at].set(value);
    for (const [at, value] of car.action.entries()) this.#action[at].set(value);
    const summary = [car.gone ? "gone" : `${milliseconds(car.latency_ms)} ms`, count(car.misses, "miss", "misses")];
    if (car.unverified) summary.push(`${car.unverified} unverified`);
    write(byId("latency-now"), budget_ms === null ? "" : summary.join(" · "));
    this.#drawChart(feed.history, followed, budget_ms);
  }

  /** @param {Frame[]} frames @param {number} index @param {number | null} budget */
  #drawChart(frames, index, budget) {
    const context = this.#chart.begin();
    if (!context) return;
    const { width, height } = this.#chart;
    context.font = font(11);
    context.fillStyle = MUTED;
    if (budget === null) return context.fillText("People have no budget.", 8, height / 2 + 4, width - 16);

    const cars = frames.map((frame) => frame.cars[index]);
    const worst = Math.max(...cars.map((car) => car.latency_ms ?? 0));
    const top = Math.min(Math.max(budget * 1.35, worst * 1.1), budget * 4);
    /** @param {number} at */
    const x = (at) => width * (1 - (frames.at(-1).tick - frames[at].tick) / HISTORY_TICKS);
    /** @param {number} ms */
    const y = (ms) => height - 2 - Math.min(ms / top, 1) * (height - MISS_ROW - 4);

    context.beginPath();
    cars.forEach(({ latency_ms }, at) => {
      if (latency_ms !== null) context[cars[at - 1]?.latency_ms === null ? "moveTo" : "lineTo"](x(at), y(latency_ms));
    });
    Object.assign(context, { strokeStyle: "#6ff7ff", lineWidth: 1, lineJoin: "bevel" }).stroke();
    context.fillStyle = DANGER;
    cars.forEach((car, at) => {
      if (at && car.misses > cars[at - 1].misses) context.fillRect(x(at) - 1, 0, 2, MISS_ROW);
    });
    context.fillStyle = ACCENT;
    for (let dash = 0; dash < width; dash += 8) context.fillRect(dash, y(budget), 5, 1);
    context.fillText(`budget ${budget} ms`, 4, y(budget) - 4);
  }
}

/**
 * A labelled bar for a number from 0 to 1, or from -1 to 1 if it is `signed`.
 * @param {string} label @param {boolean} [signed]
 */
function gauge(label, signed = false) {
  const [level, output] = [make("i"), make("output")];
  const row = make("div.gauge", {}, make("span", {}, label), make("span.bar", {}, level), output);
  /** @param {number} value */
  const set = (value) => {
    write(output, value.toFixed(2).replace("-0.00", "0.00"));
    level.style.left = `${signed ? 50 + Math.min(value, 0) * 50 : 0}%`;
    level.style.width = `${Math.abs(value) * (signed ? 50 : 100)}%`;
  };
  return { row, set };
}
