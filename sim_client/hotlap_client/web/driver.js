// Who this browser is to the server: a name, and a secret key that owns its seats, laps and demos.

import { preferences } from "./memory.js";

const KEY = /^[\w-]{20,64}$/;

export const driver = {
  get key() {
    if (!KEY.test(preferences.get("key") ?? "")) {
      const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
      preferences.set("key", bytes.map((byte) => byte.toString(16).padStart(2, "0")).join(""));
    }
    return /** @type {string} */ (preferences.get("key"));
  },

  set key(key) {
    preferences.set("key", key);
  },

  /** As it was typed, so it may be empty. */
  get typedName() {
    if (preferences.get("name") === null) preferences.set("name", `Driver ${10 + Math.floor(Math.random() * 90)}`);
    return /** @type {string} */ (preferences.get("name"));
  },

  set typedName(name) {
    preferences.set("name", name);
  },

  /** The fields of a request for a seat. */
  get seat() {
    return { driver: this.typedName.trim() || "Driver", key: this.key };
  },
};

/** @param {string} text */
export const isKey = (text) => KEY.test(text);
