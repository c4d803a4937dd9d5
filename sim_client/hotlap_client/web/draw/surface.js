// A canvas that is drawn on in CSS pixels, and has one pixel for each of the screen's.

export class Surface {
  width = 0;
  height = 0;
  #ratio = 1;

  /** @param {HTMLCanvasElement} canvas @param {CanvasRenderingContext2DSettings} [options] */
  constructor(canvas, options) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d", options);
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
    }).observe(canvas);
  }

  /** Changes whenever what was drawn for this surface has to be drawn again. */
  get shape() {
    return `${this.width}x${this.height}@${devicePixelRatio}`;
  }

  /** The context, ready for a new picture; null while the canvas is hidden. */
  begin({ clear = true } = {}) {
    const { canvas, context } = this;
    this.#ratio = devicePixelRatio;
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * this.#ratio));
    if (!width || !height) return null;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(this.#ratio, 0, 0, this.#ratio, 0, 0);
    if (clear) context.clearRect(0, 0, this.width + 1, this.height + 1);
    return context;
  }

  /**
   * Keeps what `paint` draws, for `paste` to put back at little cost.
   * @param {(context: Context) => void} paint
   */
  keep(paint) {
    const kept = document.createElement("canvas");
    [kept.width, kept.height] = [this.canvas.width, this.canvas.height];
    const context = kept.getContext("2d");
    context.scale(this.#ratio, this.#ratio);
    paint(context);
    return kept;
  }

  /** @param {HTMLCanvasElement} kept */
  paste(kept) {
    this.context.drawImage(kept, 0, 0, kept.width / this.#ratio, kept.height / this.#ratio);
  }
}
