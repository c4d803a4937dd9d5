// What the page remembers. A browser may forbid storage, and then nothing outlasts a reload.

class Memory {
  #area;
  #unstored = new Map();

  /** @param {"localStorage" | "sessionStorage"} area */
  constructor(area) {
    this.#area = area;
  }

  /** @param {string} key */
  get(key) {
    try {
      return this.#unstored.get(key) ?? JSON.parse(window[this.#area].getItem(`hotlap.${key}`));
    } catch {
      return null;
    }
  }

  /** @param {string} key @param {unknown} value */
  set(key, value) {
    try {
      window[this.#area].setItem(`hotlap.${key}`, JSON.stringify(value));
    } catch {
      this.#unstored.set(key, value);
    }
  }
}

export const preferences = new Memory("localStorage");

/** Each tab has its own. */
export const session = new Memory("sessionStorage");
