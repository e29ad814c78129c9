async function showConversations() {
  const found = await call("bot/conversations", { text: $("query").value, flag: $("flag").value });
  const rows = (found?.conversations ?? []).map(({ id, time, messages, preview, flags }) => {
    const when = time ? `${new Date(time * 1000).toLocaleString()} · ` : "";
    const label = [id, flags.map(badge), el("small", preview), el("small", `${when}${messages} ${messages === 1 ? "turn" : "turns"}`)];
    return button(label, ({ currentTarget }) => (markCurrent(currentTarget), showStored(id)));
  });
  fill($("found"), rows, el("p.dim", `${rows.length} found in the latest ${found?.searched ?? 0}.`));
}

async function showStored(id) {
  const cards = await call("bot/conversation", { id });
  if (!cards) return;
  showMessages($("stored-messages"), $("stored-turn"), cards);
  $("stored-id").textContent = id;
  $("stored-test").disabled = false;
  $("stored-test").onclick = async () => {
    const outcome = await call("bot/test", { id });
    if (outcome) announce(outcome);
  };
}

function reviewCard({ annotated, count, ranking }) {
  const [text, menu] = annotator(annotated), other = field("Another intent", "", "intents");
  const label = async (intent = other.value) => {
    card.inert = true;
    const outcome = await call("bot/label", { intent, text: text.value });
    card.inert = false;
    if (!outcome) return;
    card.remove();
    announce(outcome, showReview);
  };
  const card = el("div.card",
    el("div.row", text, menu, el("small", `${count} ×`)),
    form(label, ranking.map((guess) => guessButton(guess, label)), other, el("button", "Label")));
  return card;
}

async function showReview() {
  const unsure = (await call("bot/unsure")) ?? [];
  const lead = unsure.length
    ? el("p.dim", "The bot was unsure of these messages. Choose an intent to make one an example.")
    : el("p.empty", "There is nothing to review.");
  fill($("Review"), lead, unsure.map(reviewCard));
}

async function showGraphs() {
  const graphs = (await call("bot/graphs")) ?? [];
  fill($("graph-list"), graphs.map((graph, index) => [
    graph.group !== graphs[index - 1]?.group && el("h3", graph.group),
    button(graph.title, ({ currentTarget }) => {
      markCurrent(currentTarget);
      fill($("graph"), el("div.card", el("h2", graph.title, el("small", graph.where)), drawGraph(graph)));
    }),
  ]));
  $("graph-list").querySelector("button")?.click();
}

const tabs = { Chat() {}, Conversations: showConversations, Review: showReview, Graphs: showGraphs };
fill($("tabs"), Object.entries(tabs).map(([name, show]) =>
  button(name, ({ currentTarget }) => {
    markCurrent(currentTarget);
    $("notice").hidden = true;
    for (const other in tabs) $(other).hidden = other !== name;
    show();
  })));
$("search").onsubmit = $("flag").onchange = (event) => (event.preventDefault(), showConversations());
markCurrent($("tabs").firstChild);
await loadNames();
await step("open");
