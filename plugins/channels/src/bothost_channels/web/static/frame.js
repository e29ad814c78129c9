// The page's side of the widget, which gives it the site's token and says whether it is open.

import { borrowStorage, browserStorage } from "./browser.js";
import { byId } from "./dom.js";
import { forgetAll } from "./storage.js";
import { TOKEN_KEY, idOf, visitor } from "./visitor.js";

export const isFramed = parent !== window && new URLSearchParams(location.search).has("widget");

let isOpen = true;
let lastReply = -1;

// These words hold nothing private, and only the pages that --cors names can frame the chat.
const tell = (word) => parent.postMessage({ word }, "*");

// `start` is called once it is known who the visitor is, and `focus` when they open the chat.
export function joinWidget(start, focus) {
  let [hasStarted, isRefused] = [false, false];
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== parent || typeof data?.isOpen !== "boolean") return;
    if (!hasStarted) borrowStorage(data.lent, (item) => parent.postMessage({ word: "keep", item }, origin));
    const isOther = hasStarted && idOf(data.token) !== visitor.id;
    if (isOther && visitor.siteToken) forgetAll();
    if (isOther || (isRefused && data.token !== visitor.siteToken)) {
      document.body.hidden = true;
      return location.reload();
    }
    [visitor.siteToken, isOpen] = [data.token, data.isOpen];
    if (!hasStarted) start();
    hasStarted = true;
    noteReply(lastReply);
    if (data.takesFocus) focus();
  });
  addEventListener("refused", () => {
    if (!isRefused) tell("refused");
    isRefused = true;
  });
  addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Escape" && !isComposing && !byId("confirm").open) tell("close");
  });
  Object.assign(byId("close"), { hidden: false, onclick: () => tell("close") });
  tell("ready");
}

// The widget's button gets a dot for a reply that this browser has not shown.
export function noteReply(position) {
  lastReply = position;
  const key = `${TOKEN_KEY}:${visitor.id}:seen`;
  if (!isFramed || position < 0) return;
  if (isOpen) browserStorage.write(key, position);
  else if (position > (browserStorage.read(key) ?? -1)) tell("unread");
}
