// The column of conversations, which the inbox and the search results share.

import { $, el, fill } from "./dom.js";
import { visitorName } from "./format.js";
import { link, route } from "./route.js";

const rows = () => [...$("list").querySelectorAll(".entry")];

export function entry({ id, at, name, preview, time, channel, isNew }, ...more) {
  return link(`a.entry${isNew ? ".new" : ""}`, { ...route(), open: id, at },
    el("b", el("bdi", name ?? visitorName(id))),
    el("small", time),
    el("span.preview", el("bdi", preview)),
    el("small.about", channel, more));
}

export function markOpen() {
  for (const row of rows()) row.ariaCurrent = row.hash === location.hash;
}

export function showList(...children) {
  const focused = rows().find((row) => row === document.activeElement)?.hash;
  fill($("list"), children);
  markOpen();
  rows().find((row) => row.hash === focused)?.focus();
}

export const focusList = () => (rows().find((row) => row.ariaCurrent === "true") ?? rows()[0])?.focus();

export function move(step) {
  const all = rows(), next = all[all.findIndex((row) => row.ariaCurrent === "true") + step];
  next?.focus();
  next?.click();
}
