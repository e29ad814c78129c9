// Thumbs up and down under an answer. Pressing the chosen one again takes the rating back.

import { labels } from "./config.js";
import { el } from "./dom.js";
import { rate, reasonOf } from "./server.js";

let saving = Promise.resolve(); // one after the other, so that the last press counts

export function ratingNode(position) {
  const error = el("span", { className: "error", role: "alert" });
  const buttons = ["up", "down"].map((value) => {
    const title = labels[`rate_${value}`];
    return el("button", { value, title, ariaLabel: title, ariaPressed: "false", onclick: press });
  });
  const node = el("div", { className: "rating" }, buttons, error);

  function press({ currentTarget: button, detail }) {
    if (detail > 1) return;
    const before = buttons.find(({ ariaPressed }) => ariaPressed === "true")?.value;
    const value = before === button.value ? null : button.value;
    error.textContent = "";
    showRating(node, value);
    saving = saving
      .then(() => rate(position, value))
      .catch((failure) => {
        error.textContent = reasonOf(failure);
        showRating(node, before);
      });
  }
  return node;
}

export function showRating(node, value) {
  for (const button of node.querySelectorAll(".rating > button")) {
    button.ariaPressed = String(button.value === value);
  }
}
