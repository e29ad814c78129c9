// The open conversation: its transcript and details, and taking over, replying and handing back.

import { $, badge, el, fill } from "./dom.js";
import { moment, visitorName } from "./format.js";
import { focusList } from "./list.js";
import { address, route } from "./route.js";
import { get, post, session } from "./server.js";
import { message } from "./transcript.js";

const RATINGS = { up: "helpful", down: "unhelpful" };
const EVENTS_BEFORE_TARGET = 500;
let shown = null, opened = {}, loading = Promise.resolve(), isSending = false, isAtEnd = true;

const isMine = () => shown?.handoff?.operator === session.operator;
const draftKey = () => `draft ${session.operator} ${opened.id}`;
const draft = () => JSON.parse(sessionStorage.getItem(draftKey())) ?? { text: "" };

function keepAtEnd() {
  if (isAtEnd) $("scroller").scrollTop = $("scroller").scrollHeight;
}

function messageNode({ role, name, time, position, content, flags, is_file: isFile }) {
  const speaker = { user: "Visitor", bot: "Bot", operator: name }[role];
  const href = `upload?${new URLSearchParams({ id: opened.id, position })}`;
  const download = isFile && [" · ", Object.assign(el("a", "Download"), { href, download: "" })];
  const caption = speaker && [el("bdi", speaker), time && ` · ${moment(time)}`, download, el("span.rating")];
  const node = message({ role, content, flags, caption });
  node.dataset.position = position;
  return node;
}

function showRatings(ratings) {
  for (const [position, value] of Object.entries(ratings)) {
    const place = $("messages").querySelector(`[data-position="${Number(position)}"] .rating`);
    if (place) fill(place, RATINGS[value] && badge(RATINGS[value]));
  }
}

function facts(title, values) {
  const rows = Object.entries(values).map(([name, value]) =>
    [el("dt", name), el("dd", el("bdi", typeof value === "string" ? value : JSON.stringify(value)))]);
  return rows.length > 0 && [el("h3", title), el("dl", rows)];
}

function showStanding() {
  const { id, channel, handoff, claims, slots, can_push: canPush } = shown;
  const holder = isMine() ? "you" : handoff ? handoff.operator : "the bot";
  $("visitor").textContent = claims.name ?? visitorName(id);
  fill($("standing"), holder ? `With ${holder}` : badge("waiting"), channel && ` · ${channel}`);
  $("take").hidden = isMine();
  $("hand-back").hidden = $("composer").hidden = !isMine();
  $("no-push").hidden = canPush;
  fill($("details"), facts("Signed in, as your site vouches", claims), facts("Slots", slots),
    facts("Conversation", { id, channel: channel ?? "none" }));
}

function show(answer, isAddition) {
  const nodes = answer.messages.map(messageNode);
  if (isAddition) $("messages").append(...nodes);
  else fill($("messages"), nodes);
  if (!isAddition) Object.assign($("earlier"), { hidden: !answer.since, value: answer.earlier });
  shown = answer;
  showRatings(answer.ratings);
  showStanding();
  keepAtEnd();
}

// One at a time, so that no message is added twice.
function load(since) {
  const target = opened;
  const work = async () => {
    if (target !== opened) return;
    const known = since === undefined ? shown?.version : undefined;
    const answer = await get("conversation", { id: target.id, since: since ?? known });
    if (target === opened) show(answer, answer.since === known);
  };
  return (loading = loading.then(work, work));
}

function reveal(position) {
  const node = [...$("messages").children].findLast((each) => each.dataset.position <= position);
  node?.classList.add("target");
  node?.scrollIntoView({ block: "center" });
  $("scroller").onscroll({ target: $("scroller") });
}

function clear() {
  shown = null;
  isAtEnd = !opened.at;
  for (const id of ["messages", "details", "visitor", "standing"]) fill($(id));
  for (const id of ["take", "hand-back", "composer", "earlier"]) $(id).hidden = true;
}

export async function open(id, at) {
  $("desk").classList.toggle("is-open", Boolean(id));
  $("back").href = address({ ...route(), open: null, at: null });
  if (id === opened.id && at === opened.at) return;
  opened = { id, at };
  clear();
  if (!id) return;
  $("text").value = draft().text;
  await load(at && Math.max(0, at - EVENTS_BEFORE_TARGET));
  if (at) reveal(Number(at));
}

export async function update(id, version) {
  if (!id || id !== opened.id || version === shown?.version) return;
  if (version) return load();
  clear();
  $("visitor").textContent = "There is no such conversation. It may have been deleted.";
}

async function act(verb, fields) {
  $("notice").hidden = true;
  try {
    await post("conversation", { id: opened.id, verb, ...fields });
  } finally {
    load();
  }
}

$("take").onclick = async () => {
  const holder = shown.handoff?.operator;
  if (holder && !confirm(`${holder} has this conversation. Take it from them?`)) return;
  await act("take", { taken_from: holder });
  await loading;
  $("text").focus();
};

$("hand-back").onclick = async ({ detail: clicks }) => {
  if (clicks > 1) return; // it appears where "Take over" was
  await act("hand_back");
  focusList();
};

// The key changes with the text, so a reply that is sent again after a lost answer is not repeated.
$("text").oninput = () =>
  sessionStorage.setItem(draftKey(), JSON.stringify({ text: $("text").value, key: String(Math.random()) }));

$("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
};

$("composer").onsubmit = async (event) => {
  event.preventDefault();
  const sent = draft(), key = draftKey();
  if (isSending || !sent.text.trim()) return;
  isSending = true;
  isAtEnd = true;
  await act("reply", sent).finally(() => (isSending = false));
  sessionStorage.removeItem(key);
  if (key !== draftKey()) return;
  const typed = $("text").value; // which may have grown in the meantime
  $("text").value = typed.startsWith(sent.text) ? typed.slice(sent.text.length) : typed;
  if ($("text").value) $("text").oninput();
};

$("scroller").onscroll = ({ target }) => (isAtEnd = target.scrollHeight - target.scrollTop - target.clientHeight < 80);
new ResizeObserver(keepAtEnd).observe($("scroller")); // as when a phone shows its keyboard

$("earlier").onclick = async () => {
  const fromEnd = $("scroller").scrollHeight - $("scroller").scrollTop;
  await load(Number($("earlier").value));
  $("scroller").scrollTop = $("scroller").scrollHeight - fromEnd;
};

$("show-details").onclick = () => {
  $("show-details").ariaExpanded = $("conversation").classList.toggle("with-details");
};
