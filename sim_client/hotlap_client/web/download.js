// Hands a file of the server's to the browser.

import { request } from "./api.js";
import { make, toast } from "./dom.js";

const KEEP_URL_MS = 600_000; // the browser may first ask where to save it

/**
 * A page is not told what becomes of a download, so it claims nothing.
 * @param {string} path @param {{token?: string, name?: string}} [options]
 */
export async function download(path, { token, name } = {}) {
  const response = await request(path, { token });
  name ??= response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_URL_MS);
  toast(
    isSecureContext
      ? `Downloading ${name}`
      : `Your browser may block ${name}, as this server has no HTTPS. Choose Keep in its list of downloads.`,
  );
}
