// Puts the page together.

import { paint } from "./color.js";
import { setUpComposer } from "./composer.js";
import { config, filled, labels } from "./config.js";
import { Conversation } from "./conversation.js";
import { byId, el } from "./dom.js";
import { isFramed, joinWidget, noteReply } from "./frame.js";
import { choices, messageNode, operatorName } from "./messages.js";
import { keepingPlace, reveal, scrollToEnd } from "./scroller.js";
import { reasonOf, watch } from "./server.js";
import { forgetAll } from "./storage.js";
import { TOKEN_KEY, forgetConversation, visitor } from "./visitor.js";

const [log, text, confirm] = ["log", "text", "confirm"].map(byId);
const hasKeyboard = matchMedia("(pointer: fine)").matches;
const focus = () => hasKeyboard && text.focus();
let [isLoaded, isRefused, isHandedOver] = [false, false, false];
let watching;

const conversation = new Conversation(log, {
  sent() {
    scrollToEnd();
    focus();
  },
  busy: (isBusy) => (byId("writing").hidden = !isBusy || isHandedOver),
  updated: showOpening,
  asked(node) {
    reveal(node);
    if (node.matches(".refused") && hasKeyboard && document.hasFocus() && !text.value) {
      node.querySelector("input:not([hidden]), select, textarea").focus();
    }
  },
  read({ replies, handoff, isContinued }) {
    isLoaded = true;
    showOpening();
    if (handoff || !isContinued) showHandoff(handoff ?? {});
    if (!replies.length) return;
    noteReply(replies.at(-1).message.position);
    // Screen readers get whole replies once they are stored, not each piece of a stream.
    const spoken = isContinued ? replies.map(({ node }) => el("p", {}, node.innerText)) : [];
    byId("spoken").replaceChildren(...spoken);
  },
});

function showOpening() {
  const isEmpty = !log.querySelector(".message, .notice");
  byId("empty").hidden = !(isLoaded && isEmpty) || Boolean(config.welcome);
  byId("suggestions").hidden = !(isLoaded && isEmpty);
  byId("restart").disabled = isEmpty;
  byId("earlier").hidden = !conversation.hasEarlier;
  byId("opening").hidden = conversation.hasEarlier;
}

function showHandoff({ status, operator }) {
  const taken = filled(labels.chatting_with, { name: operatorName(operator) });
  const line = { waiting: labels.waiting, taken }[status];
  byId("handoff").textContent = line ?? "";
  isHandedOver = Boolean(line);
}

async function showEarlier() {
  byId("notice").textContent = "";
  try {
    await keepingPlace(() => conversation.showEarlier());
    if (!conversation.hasEarlier) byId("scroller").focus();
  } catch (error) {
    byId("notice").textContent = reasonOf(error);
  }
}

// A browser allows few connections to one server, so a hidden tab gives its own up.
function watchWhileVisible() {
  watching?.abort();
  watching = new AbortController();
  if (!document.hidden && !isRefused) watch(conversation.catchUp, watching.signal);
}

function askToSignIn() {
  isRefused = true;
  watchWhileVisible();
  showHandoff({});
  byId("restart").hidden = true;
  const request = el("p", { className: "notice", role: "alert" }, labels.sign_in);
  document.querySelector("main").hidden = true;
  if (!byId("sign-in")) document.body.append(el("div", { id: "sign-in" }, request));
}

function setUpRestart() {
  byId("restart").hidden = Boolean(visitor.siteToken); // a signed-in person has one conversation
  byId("restart").onclick = () => confirm.showModal();
  byId("keep").onclick = () => confirm.close();
  byId("forget").onclick = () => {
    forgetAll();
    forgetConversation();
    location.reload();
  };
  onstorage = ({ key }) => key === TOKEN_KEY && location.reload();
}

function start() {
  const { send } = conversation;
  if (config.welcome) byId("opening").append(messageNode({ role: "bot", text: config.welcome }, send));
  byId("suggestions").append(...(choices(config.suggestions, send)?.children ?? []));
  byId("earlier").firstElementChild.onclick = showEarlier;
  addEventListener("refused", askToSignIn);
  conversation.resume();
  setUpComposer(send);
  setUpRestart();
  document.onvisibilitychange = watchWhileVisible;
  watchWhileVisible();
}

paint(document.documentElement, config.color);
if (isFramed) {
  joinWidget(start, focus);
} else {
  start();
  focus();
}
