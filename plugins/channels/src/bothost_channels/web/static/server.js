// The bot's routes, for one visitor. A "refused" event on the window says that the token is no good.

import { labels } from "./config.js";
import { visitor } from "./visitor.js";

export class Refusal extends Error {
  constructor(reason, status) {
    super(reason);
    this.status = status;
  }
}

export const reasonOf = (error) => (error instanceof Refusal ? error.message : labels.unreachable);

async function call(path, { type = "application/json", ...options } = {}) {
  const { token } = visitor;
  const headers = {
    Authorization: `Bearer ${token}`,
    "Content-Type": type,
    "X-Requested-With": "fetch", // shows that this is the bot's own page, even if a proxy hides Host
  };
  const response = await fetch(new URL(path, import.meta.url), { ...options, headers });
  if (response.ok) return response;
  if (response.status !== 401) throw new Refusal((await response.json()).error, response.status);
  if (token !== visitor.token) return call(path, { type, ...options }); // renewed meanwhile
  dispatchEvent(new Event("refused"));
  throw new Error("The token was refused.");
}

const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    for (const event of events) yield JSON.parse(event.slice("data: ".length));
  }
}

// Yields deltas and replies. It throws unless the turn was stored.
export async function* takeTurn({ id, text, label, images, files, replyTo, repeat }) {
  const body = { id, text, label, image: images?.[0], files, reply_to: replyTo, repeat };
  for await (const event of eventsOf(await post("messages", body))) {
    if (event.type === "error") throw new Refusal(event.error, event.status);
    if (event.type === "done") return;
    yield event;
  }
  throw new Error("The stream was cut off.");
}

// The range is `{since}` or `{before}`.
export const history = async (range) => (await call(`messages?${new URLSearchParams(range)}`)).json();

export const rate = (position, value) => post("ratings", { position, value });

export async function upload(file) {
  const options = { method: "POST", body: file, type: "application/octet-stream" };
  const response = await call(`files?${new URLSearchParams({ name: file.name })}`, options);
  return (await response.json()).address;
}

// Call `changed` whenever the log may hold news, until the signal says to stop.
export async function watch(changed, signal) {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      for await (const event of eventsOf(await call("news", { signal }))) {
        if (event.type === "changed") await changed();
        failures = 0;
      }
    } catch {
      // The next connection begins with a "changed", so nothing is missed.
    }
    const pause = Math.min(500 * 2 ** failures, 30_000) * (0.5 + Math.random());
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
