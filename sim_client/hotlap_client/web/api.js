// The server's HTTP API.

const PATIENCE_MS = 60_000; // a long race takes a while to cut into a demo

export class ApiError extends Error {
  /** `code` is the server's for a refusal, and else "unreachable" or "unknown". */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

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

export const get = async (path) => (await request(path)).json();
export const post = async (path, options) => (await request(path, { method: "POST", ...options })).json();

/** A path with each value escaped, since ids come from links that anyone may have made. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
