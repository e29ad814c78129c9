import { $, button, el, field, fill, form } from "./dom.js";
import { annotator, guessButtons } from "./labels.js";
import { call } from "./server.js";
import { announce } from "./taught.js";

const AT_ONCE = 100;

function reviewCard({ text, annotated, count, guesses }) {
  const [example, menu] = annotator(annotated), other = field("Another intent", "", "intents");
  const settle = async (path, body) => {
    card.inert = true;
    const outcome = await call(path, body);
    card.inert = false;
    if (!outcome) return;
    card.remove();
    announce(outcome);
  };
  const label = (intent = other.value) => settle("bot/label", { intent, text: example.value });
  const card = el("div.card",
    el("div.row", example, menu, el("small", `${count} ×`)),
    form(label, guessButtons(guesses, label), other, el("button", "Label"),
      button("Dismiss", () => settle("bot/dismiss", { text }))));
  return card;
}

function cards(messages) {
  const rest = messages.slice(AT_ONCE);
  const more = el("p", button(`Show more (${rest.length})`, () => more.replaceWith(...cards(rest))));
  return [...messages.slice(0, AT_ONCE).map(reviewCard), ...(rest.length ? [more] : [])];
}

export async function showReview() {
  const unsure = await call("bot/unsure");
  if (!unsure) return;
  const lead = unsure.length
    ? el("p.dim", "The bot was unsure of these messages. Choose an intent to make one an example.")
    : el("p.empty", "There is nothing to review.");
  fill($("Review"), lead, cards(unsure));
}
