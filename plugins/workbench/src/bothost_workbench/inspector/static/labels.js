// The bot's names, and the controls that label a message with them.

import { $, button, el, field, fill, notify } from "./dom.js";
import { call } from "./server.js";

const OFFERED_GUESSES = 3;
let names = { intents: [], entities: [] };

export async function loadNames() {
  const loaded = await call("bot/names");
  if (!loaded) return false;
  names = loaded;
  $("bot").textContent = names.bot;
  for (const kind of ["intents", "actions"]) fill($(kind), names[kind].map((name) => new Option(name)));
  return true;
}

export function guessButtons(guesses, choose) {
  return guesses.filter(({ name }) => names.intents.includes(name)).slice(0, OFFERED_GUESSES)
    .map(({ name, confidence }) => button([name, el("small", ` ${confidence.toFixed(2)}`)], () => choose(name)));
}

// The message as an example, and a menu that marks the selected words as an entity.
export function annotator(annotated) {
  const input = field("Text with entities", annotated);
  const menu = el("select", ["Mark selection as…", ...names.entities].map((name) => new Option(name)));
  menu.ariaLabel = "Mark selection as";
  menu.onchange = () => {
    const words = input.value.slice(input.selectionStart, input.selectionEnd);
    if (words.trim()) input.setRangeText(words.replace(/\S(.*\S)?/, (w) => `[${w}](${menu.value})`));
    else notify("Select the entity's words first.", { isError: true });
    menu.selectedIndex = 0;
  };
  return [input, names.entities.length > 0 && menu];
}
