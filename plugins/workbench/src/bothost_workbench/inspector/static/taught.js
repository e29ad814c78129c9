// What has been taught since the inspector started, from any window.

import { $, button, el, fill, notify } from "./dom.js";
import { call } from "./server.js";

export function announce({ notes, save }) {
  notify(notes.join("\n"), { undo: save && (() => takeBack(save)) });
}

async function takeBack(save) {
  const outcome = await call("bot/take-back", { save });
  if (!outcome) return;
  announce(outcome);
  dispatchEvent(new Event("takenback"));
}

function saveCard({ save, added, replaced }) {
  return el("div.card.save",
    el("div",
      added.length ? added.map((entry) => el("p", entry)) : el("p.dim", "This had been taught before."),
      replaced.map((entry) => el("p.dim", `Replaced: ${entry}`))),
    button("Take back", () => takeBack(save)));
}

export async function showTaught() {
  const saves = await call("bot/saves");
  if (!saves) return;
  fill($("Taught"), saves.length ? saves.map(saveCard) : el("p.empty", "Nothing has been taught since the inspector started."));
}
