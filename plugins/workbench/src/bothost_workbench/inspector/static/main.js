import { showChat } from "./chat.js";
import { showConversations } from "./conversations.js";
import { $, button, fill, markCurrent } from "./dom.js";
import { showGraphs } from "./graphs.js";
import { loadNames } from "./labels.js";
import { showReview } from "./review.js";
import { showTaught } from "./taught.js";

const tabs = { Chat: showChat, Conversations: showConversations, Review: showReview, Taught: showTaught, Graphs: showGraphs };
let current = "Chat";

function openTab(name, node) {
  current = name;
  markCurrent(node);
  $("notice").hidden = true;
  for (const other in tabs) $(other).hidden = other !== name;
  tabs[name]();
}

// A double click's second half, or a held Enter, would land on whatever has taken the button's place.
function ignoreRepeat(event) {
  const isSecondClick = event.detail > 1 && event.target.closest("button:not(.repeats)");
  if (!(isSecondClick || (event.repeat && event.key === "Enter"))) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const type of ["click", "keydown"]) addEventListener(type, ignoreRepeat, { capture: true });
addEventListener("takenback", () => tabs[current]());
fill($("tabs"), Object.keys(tabs).map((name) => button(name, ({ currentTarget }) => openTab(name, currentTarget))));
if (await loadNames()) $("tabs").firstChild.click();
