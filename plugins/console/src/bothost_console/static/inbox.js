// The open handoffs, kept up to date by one request that the server holds until there is news.

import { alertTo } from "./alerts.js";
import { update } from "./conversation.js";
import { $, el, fill } from "./dom.js";
import { elapsed } from "./format.js";
import { entry, showList } from "./list.js";
import { route } from "./route.js";
import { get, session } from "./server.js";

const RETRY_MS = 2000;
const alerted = new Set();
let news = null, request = new AbortController();

const isWaiting = (handoff) => handoff.status === "waiting";
const isMine = (handoff) => handoff.operator === session.operator;
const needsMe = (handoff) => isWaiting(handoff) || (isMine(handoff) && handoff.needs_reply);

function row(handoff) {
  const { conversation_id: id, name, last_message: preview, channel, operator, since } = handoff;
  return entry({ id, name, preview, channel, time: elapsed(news.now - since), isNew: needsMe(handoff) },
    operator && !isMine(handoff) && ` · ${operator}`);
}

function group(title, belongs) {
  const members = news.handoffs.filter(belongs);
  return members.length > 0 && [el("h3", `${title} (${members.length})`), members.map(row)];
}

export function showInbox() {
  fill($("list-head"));
  if (!news?.handoffs.length) return showList(news && el("p.empty", "Nobody is waiting."));
  showList(
    group("Waiting", isWaiting),
    group("Yours", isMine),
    group("With a colleague", (handoff) => !isWaiting(handoff) && !isMine(handoff)));
}

function drawAttention(isFirstLook) {
  const urgent = news.handoffs.filter(needsMe);
  Object.assign($("waiting"), { textContent: urgent.length, hidden: !urgent.length });
  document.title = `${urgent.length ? `(${urgent.length}) ` : ""}${session.bot} console`;
  for (const handoff of urgent) {
    const key = `${handoff.conversation_id} ${isWaiting(handoff) ? handoff.since : handoff.version}`;
    const isInView = document.hasFocus() && route().open === handoff.conversation_id;
    if (!(alerted.has(key) || isFirstLook || isInView)) alertTo(handoff);
    alerted.add(key);
  }
}

// Call it when another conversation is opened, for the held request names the last one.
export const watchAnew = () => request.abort();

export async function watch() {
  for (let seen = ""; ; ) {
    const { open } = route(), { signal } = (request = new AbortController());
    try {
      const isFirstLook = !news;
      news = await get("inbox", { seen, open }, signal);
      $("offline").hidden = true;
      drawAttention(isFirstLook);
      if (route().view === "inbox") showInbox();
      await update(open, news.version);
      seen = news.tag;
    } catch {
      seen = "";
      if (signal.aborted) continue;
      $("offline").hidden = false;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
