import { $, badge, button, el, fill, markCurrent } from "./dom.js";
import { call } from "./server.js";
import { announce } from "./taught.js";
import { showMessages } from "./turn.js";

function row({ id, time, messages, preview, flags, turn }) {
  const when = time ? `${new Date(time * 1000).toLocaleString()} · ` : "";
  const length = `${messages} ${messages === 1 ? "turn" : "turns"}`;
  return button([id, flags.map(badge), el("small", preview), el("small", when + length)], ({ currentTarget }) => {
    markCurrent(currentTarget);
    showStored(id, turn);
  });
}

async function list(search, earlier = []) {
  const found = await call("bot/conversations", search);
  if (!found) return;
  const rows = [...earlier, ...found.conversations.map(row)];
  const more = button("Show more", () => list({ ...search, skip: found.searched }, rows));
  fill($("found"), rows);
  fill($("found-count"), el("span.dim", `${rows.length} found in the latest ${found.searched}.`), found.has_more && more);
}

async function showStored(id, turn) {
  const cards = await call("bot/conversation", { id });
  if (!cards) return;
  showMessages($("stored-messages"), $("stored-turn"), cards, { turn });
  $("stored-id").textContent = id;
  $("stored-test").disabled = false;
  $("stored-test").onclick = async () => {
    const outcome = await call("bot/test", { id });
    if (outcome) announce(outcome);
  };
}

export const showConversations = () => list({ text: $("query").value, flag: $("flag").value });

$("search").onsubmit = $("flag").onchange = (event) => (event.preventDefault(), showConversations());
