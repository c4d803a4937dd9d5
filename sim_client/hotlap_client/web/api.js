// The server's HTTP API.

const PATIENCE_MS = 60_000; // a long race takes a while to cut into a demo

export class ApiError extends Error {
  /** `status` is 0 if the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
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
    throw new ApiError("the server cannot be reached", 0);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new ApiError(detail ?? `the server answered ${response.status}`, response.status);
}

export const get = async (path) => (await request(path)).json();
export const post = async (path, options) =>
  (await request(path, { method: "POST", ...options })).json();

/** A path with each value escaped, since ids come from links that anyone may have made. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
