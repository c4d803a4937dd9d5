// The server's HTTP API.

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

/** @param {string} path @param {{method?: string, body?: object, token?: string}} [options] */
export async function request(path, { method = "GET", body, token } = {}) {
  const response = await fetch(`/api/${path}`, {
    method,
    body: body && JSON.stringify(body),
    headers: {
      ...(body && { "Content-Type": "application/json" }),
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    throw new ApiError("the server cannot be reached", "unreachable");
  });
  if (response.ok) return response;
  const { detail, code = "unknown" } = await response.json().catch(() => ({}));
  throw new ApiError(detail ?? `the server answered ${response.status}`, code);
}

/** @param {string} path */
export const get = async (path) => (await request(path)).json();
/** @param {string} path @param {{body?: object, token?: string}} options */
export const post = async (path, options) => (await request(path, { method: "POST", ...options })).json();

/**
 * A path with each value escaped, since ids come from links that anyone may have made.
 * @param {TemplateStringsArray} parts @param {...(string | number)} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
