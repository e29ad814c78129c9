// The address holds all that is on show, so Back, a reload and a link sent to a colleague work.

import { el } from "./dom.js";

export function route() {
  const [view, query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || "inbox" };
}

export function address({ view, ...query }) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `#${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export const link = (name, to, ...children) => Object.assign(el(name, children), { href: address(to) });
