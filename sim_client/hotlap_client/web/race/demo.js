// Gets what a driver has recorded from the server into the browser's downloads.

import { ApiError, path, request } from "../api.js";
import { make, toast } from "../dom.js";

export class Demo {
  #feed;
  #token;
  /** @type {{url: string, name: string, ticks: number} | null} */
  #file = null; // the latest download: its address, its name, and how many ticks it had then
  #saving = Promise.resolve();

  /** @param {Feed} feed @param {string} token */
  constructor(feed, token) {
    this.#feed = feed;
    this.#token = token;
  }

  get ticks() {
    return this.#feed.frame?.cars[this.#feed.seat]?.recorded_ticks ?? 0;
  }

  get unsaved() {
    return this.ticks > 0 && this.ticks !== this.#file?.ticks;
  }

  /** Downloads the demo unless that has been done. With `again`, it does so in any case. */
  save({ again = false } = {}) {
    const save = async () => {
      if (this.unsaved) await this.#fetch();
      else if (!again) return;
      if (!this.#file) return;
      make("a", { href: this.#file.url, download: this.#file.name }).click();
      toast(`Your demo is in the downloads as ${this.#file.name}`);
    };
    // One at a time, or finishing and leaving together would download it twice.
    this.#saving = this.#saving.then(save, save);
    return this.#saving;
  }

  async #fetch() {
    const ticks = this.ticks;
    try {
      const response = await request(path`races/${this.#feed.id}/demo`, { token: this.#token });
      const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
      this.#file = { url: URL.createObjectURL(await response.blob()), name, ticks };
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "nothing_recorded")) throw error;
    }
  }
}
