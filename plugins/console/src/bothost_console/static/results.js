// The conversations behind a figure, the latest first.

import { $, button, el, fill } from "./dom.js";
import { day, moment } from "./format.js";
import { entry, markOpen, showList } from "./list.js";
import { address, route } from "./route.js";
import { get } from "./server.js";

const row = ({ id, position, preview, channel, started }) =>
  entry({ id, at: position, preview, channel, time: moment(started) });

function finder() {
  const input = Object.assign(el("input"), { type: "search", placeholder: "Open by id", ariaLabel: "Conversation id" });
  const form = el("form", input);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (input.value) location.hash = address({ ...route(), open: input.value, at: null });
  };
  return form;
}

async function page(selection, after) {
  const query = { ...selection, before: after?.started, before_number: after?.number };
  const { conversations, has_more: hasMore, is_complete: isComplete } = await get("conversations", query);
  const more = button("Show more", async () => {
    more.disabled = true;
    const next = await page(selection, conversations.at(-1)).finally(() => (more.disabled = false));
    more.replaceWith(...next);
    next[0]?.focus();
  });
  const note = isComplete ? "There are none." : "They are still being counted.";
  return [...conversations.map(row), ...(hasMore ? [more] : conversations.length || after ? [] : [el("p.empty", note)])];
}

let listed = null;

export function forgetResults() {
  listed = null;
}

export async function showResults({ name, label, days = "30", last, title = "Conversations" }) {
  const selection = { name, label, days, last }, key = JSON.stringify(selection);
  if (key === listed) return markOpen();
  listed = key;
  const period = last ? day(last) : days === "1" ? "today" : `last ${days} days`;
  fill($("list-head"), el("h2", el("bdi", title), el("small", period)), finder());
  showList();
  const rows = await page(selection).catch((error) => (forgetResults(), Promise.reject(error)));
  if (key === listed) showList(rows);
}
