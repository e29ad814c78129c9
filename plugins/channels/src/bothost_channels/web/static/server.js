// The bot's routes, for one visitor.

import { config, labels } from "./config.js";

export const TOKEN_KEY = `bothost:${location.pathname}:${config.name}`;

export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

function keep(choose) {
  try {
    return (localStorage[TOKEN_KEY] = choose());
  } catch {
    return randomId(); // where storage is blocked, the conversation lasts as long as the page
  }
}

const token = keep(() => localStorage[TOKEN_KEY] ?? randomId());
export const forgetConversation = () => keep(randomId);

async function call(path, options = {}) {
  const headers = {
    Authorization: `Bearer ${token}`,
    "Content-Type": "application/json",
    "X-Requested-With": "fetch", // shows that this is the bot's own page, even if a proxy hides Host
  };
  const response = await fetch(new URL(path, import.meta.url), { ...options, headers });
  if (response.ok) return response;
  throw new Refusal((await response.json()).error);
}

class Refusal extends Error {}
export const reasonOf = (error) => (error instanceof Refusal ? error.message : labels.unreachable);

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
export async function* takeTurn({ id, text, label, images }) {
  const body = JSON.stringify({ id, text, label, image: images?.[0] });
  for await (const event of eventsOf(await call("messages", { method: "POST", body }))) {
    if (event.type === "error") throw new Refusal(event.error);
    if (event.type === "done") return;
    yield event;
  }
  throw new Error("The stream was cut off.");
}

export const history = async (since) => (await call(`messages?since=${since}`)).json();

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
