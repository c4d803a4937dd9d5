// The server's HTTP API.

import { driver } from "./driver.js";

const PATIENCE_MS = 60_000; // a long race takes a while to cut into a demo

export class ApiError extends Error {
  /**
   * `code` is the server's for a refusal, and else "unreachable" or "unknown".
   * @param {string} message @param {string} code
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** @typedef {{method?: string, body?: object, token?: string, patienceMs?: number}} Options */

/** @param {string} path @param {Options} [options] */
export async function request(path, { method = "GET", body, token = driver.key, patienceMs = PATIENCE_MS } = {}) {
  const response = await fetch(`/api/${path}`, {
    method,
    body: body instanceof Blob ? body : body && JSON.stringify(body),
    headers: {
      ...(body && !(body instanceof Blob) && { "Content-Type": "application/json" }),
      Authorization: `Bearer ${token}`,
    },
    signal: AbortSignal.timeout(patienceMs),
  }).catch(() => {
    throw new ApiError("the server cannot be reached", "unreachable");
  });
  if (response.ok) return response;
  const { detail, code = "unknown" } = await response.json().catch(() => ({}));
  throw new ApiError(detail ?? `the server answered ${response.status}`, code);
}

/** @param {string} path @param {Options} [options] */
export const get = async (path, options) => (await request(path, options)).json();
/** @param {string} path @param {Options} options */
export const post = async (path, options) => (await request(path, { method: "POST", ...options })).json();

/**
 * A path with each value escaped, since ids come from links that anyone may have made.
 * @param {TemplateStringsArray} parts @param {...(string | number)} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
