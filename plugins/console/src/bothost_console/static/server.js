// Calls to the console's routes. Each throws a `Refused` with the server's reason.

import { notify } from "./dom.js";

export const session = { operator: null, csrf_token: "none" };

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function call(path, options) {
  let response, answer;
  try {
    response = await fetch(path, options);
    answer = await response.json();
  } catch {
    throw new Refused("The server did not answer. Try again.", 0);
  }
  if (response.ok) return answer;
  if (response.status === 401 && session.operator) location.reload(); // which leaves nothing on show
  throw new Refused(answer.error, response.status);
}

export function get(path, query = {}, signal = undefined) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return call(`${path}?${new URLSearchParams(given)}`, { signal });
}

export const post = (path, body = {}) =>
  call(path, { method: "POST", headers: { "X-CSRF-Token": session.csrf_token }, body: JSON.stringify(body) });

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refused)) return;
  event.preventDefault();
  notify(event.reason.message, { isError: true });
});
