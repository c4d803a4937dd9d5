// Hands a driver's recording to the browser. The server keeps it for as long as it keeps the race.

import { path } from "../api.js";
import { toast } from "../dom.js";
import { download } from "../download.js";
import { preferences } from "../memory.js";

/** @param {string} race @param {string} key */
export const downloadDemo = (race, key) => download(path`races/${race}/demo`, { token: key });

/**
 * Unasked, once for each recording, and only where the browser will not block it.
 * @param {string} race @param {string} key
 */
export function offerDemo(race, key) {
  if (!isSecureContext || preferences.get("downloaded") === race) return;
  preferences.set("downloaded", race);
  downloadDemo(race, key).catch((error) => {
    preferences.set("downloaded", null);
    if (error.code !== "nothing_recorded") toast(`Your demo was not downloaded: ${error.message}`);
  });
}
