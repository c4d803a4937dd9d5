// What the page remembers. A browser may forbid storage, and then nothing outlasts a reload.

class Memory {
  #area;
  #fresh = new Map();

  /** @param {"localStorage" | "sessionStorage"} area */
  constructor(area) {
    this.#area = area;
  }

  /** @param {string} key */
  get(key) {
    try {
      return this.#fresh.get(key) ?? JSON.parse(window[this.#area].getItem(`hotlap.${key}`));
    } catch {
      return null;
    }
  }

  /** @param {string} key @param {unknown} value */
  set(key, value) {
    this.#fresh.set(key, value);
    try {
      window[this.#area].setItem(`hotlap.${key}`, JSON.stringify(value));
    } catch {
      // It is still in #fresh.
    }
  }
}

export const preferences = new Memory("localStorage");

/** By race: a seat's token, and how the race was asked for. Each tab has its own. */
export const tickets = new Memory("sessionStorage");
