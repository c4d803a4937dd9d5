// Hands a driver's recording to the browser. The server keeps it for as long as it keeps the race.

import { path, request } from "../api.js";
import { make, toast } from "../dom.js";
import { preferences } from "../memory.js";

const KEEP_URL_MS = 600_000; // the browser may first ask where to save it

/** A page is not told what becomes of a download, so it claims nothing. @param {string} race @param {string} key */
export async function downloadDemo(race, key) {
  const response = await request(path`races/${race}/demo`, { token: key });
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_URL_MS);
  toast(
    isSecureContext
      ? `Downloading ${name}`
      : `Your browser may block ${name}, as this server has no HTTPS. Choose Keep in its list of downloads.`,
  );
}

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
