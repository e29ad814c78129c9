// Puts the page together.

import { paint } from "./color.js";
import { setUpComposer } from "./composer.js";
import { config } from "./config.js";
import { Conversation } from "./conversation.js";
import { el } from "./dom.js";
import { choices, messageNode } from "./messages.js";
import { TOKEN_KEY, forgetConversation, watch } from "./server.js";

const byId = (id) => document.getElementById(id);
const [log, scroller, text, confirm] = ["log", "scroller", "text", "confirm"].map(byId);
const isWidget = new URLSearchParams(location.search).has("widget");
const hasKeyboard = matchMedia("(pointer: fine)").matches;
const tellWidget = (word) => isWidget && parent.postMessage(word, "*");

paint(document.documentElement, config.color);

// Follow the end, unless the visitor has scrolled up to read.
let [follows, lastTop, lastHeight] = [true, 0, 0];
function scroll() {
  if (follows) scroller.scrollTo(0, scroller.scrollHeight);
  [lastTop, lastHeight] = [scroller.scrollTop, scroller.clientHeight];
}
scroller.onscroll = () => {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  const wentUp = scrollTop < lastTop && clientHeight === lastHeight;
  follows = scrollHeight - scrollTop - clientHeight < 40 || (follows && !wentUp);
  lastTop = scrollTop;
};
const resizes = new ResizeObserver(scroll);
for (const part of [scroller, scroller.firstElementChild]) resizes.observe(part);

function showOpening() {
  const isEmpty = !log.childElementCount;
  byId("empty").hidden = !isEmpty || Boolean(config.welcome);
  byId("suggestions").hidden = !isEmpty;
  byId("restart").disabled = isEmpty;
}

const conversation = new Conversation(log, {
  sent() {
    follows = true;
    scroll();
    showOpening();
    if (hasKeyboard) text.focus();
  },
  busy: (isBusy) => (byId("writing").hidden = !isBusy),
  // Screen readers get whole replies once they are stored, not each piece of a stream.
  heard(nodes) {
    if (!nodes.length) return;
    byId("spoken").replaceChildren(...nodes.map((node) => el("p", {}, node.innerText)));
    tellWidget("news");
  },
});

if (config.welcome) byId("opening").append(messageNode({ role: "bot", text: config.welcome }));
byId("suggestions").append(...(choices(config.suggestions, conversation.send)?.children ?? []));
setUpComposer(byId("composer"), conversation.send);

// A browser allows few connections to one server, so a hidden tab gives its own up.
let watching;
function watchWhileVisible() {
  watching?.abort();
  watching = new AbortController();
  if (!document.hidden) watch(() => conversation.catchUp().then(showOpening), watching.signal);
}
document.onvisibilitychange = watchWhileVisible;
watchWhileVisible();

byId("restart").onclick = () => confirm.showModal();
byId("keep").onclick = () => confirm.close();
byId("forget").onclick = () => {
  forgetConversation();
  location.reload();
};
onstorage = ({ key }) => key === TOKEN_KEY && location.reload();

if (isWidget) {
  byId("close").hidden = false;
  byId("close").onclick = () => tellWidget("close");
  addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Escape" && !isComposing && !confirm.open) tellWidget("close");
  });
  onmessage = ({ source }) => source === parent && hasKeyboard && text.focus();
}
if (hasKeyboard) text.focus();
