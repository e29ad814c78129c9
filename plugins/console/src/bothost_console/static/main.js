// Sign in, then show what the address names.

import { offerAlerts } from "./alerts.js";
import { open } from "./conversation.js";
import { $ } from "./dom.js";
import { showInbox, watch, watchAnew } from "./inbox.js";
import { focusList, move } from "./list.js";
import { showOverview } from "./overview.js";
import { forgetResults, showResults } from "./results.js";
import { route } from "./route.js";
import { get, post, session } from "./server.js";

const press = (id) => !$(id).hidden && $(id).click();
const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  t: () => press("take"),
  h: () => press("hand-back"),
  r: () => $("text").focus(),
  Escape: focusList,
};

function onKey(event) {
  const isTyping = event.target.matches("input, textarea") && event.key !== "Escape";
  const shortcut = SHORTCUTS[event.key];
  if (!shortcut || isTyping || $("desk").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcut();
}

function navigate() {
  const place = route();
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${place.view}`;
  $("desk").hidden = place.view === "overview";
  $("overview").hidden = place.view !== "overview";
  if (place.view === "conversations") showResults(place);
  else forgetResults();
  if (place.view === "inbox") showInbox();
  showOverview();
  open(place.open, place.at);
  watchAnew();
}

function enter(about) {
  if (session.operator) return; // after a double click
  Object.assign(session, about);
  $("bot").textContent = session.bot;
  $("operator").textContent = session.operator;
  $("door").remove();
  $("header").hidden = false;
  addEventListener("hashchange", navigate);
  addEventListener("keydown", onKey);
  offerAlerts();
  navigate();
  watch();
}

function askToSignIn() {
  $("door").hidden = false;
  $("insecure").hidden = isSecureContext;
  $("sign-in").elements.name.focus();
}

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const refuse = (error) => ($("refusal").textContent = error.message);
  post("sign-in", Object.fromEntries(new FormData(event.target))).then(enter, refuse);
};

$("sign-out").onclick = async () => {
  await post("sign-out");
  sessionStorage.clear();
  location.replace(location.pathname);
};

get("session").then(enter, askToSignIn);
