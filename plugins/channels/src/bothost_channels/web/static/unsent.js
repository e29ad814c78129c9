// A message that the log does not show yet, with the replies that were streamed for it.

import { labels } from "./config.js";
import { el } from "./dom.js";
import { enableReplies, messageNode } from "./messages.js";

export class Unsent {
  #literals;
  #bubble;
  #replies = el("div");
  #failure = null;
  #draft = { text: "", node: null, frame: 0 }; // the reply that is still being written
  isOver = false; // its turn has ended, so the next reading of the log replaces it
  refusal; // why the server did not take it

  constructor(message, literals) {
    this.message = message;
    this.#literals = literals;
    this.#bubble = messageNode(message);
    this.node = el("div", {}, this.#bubble, this.#replies);
  }

  get hasFailed() {
    return this.#failure !== null;
  }

  // A draft is drawn at most once a frame.
  addDelta(piece) {
    const draft = this.#draft;
    draft.text += piece;
    draft.frame ||= requestAnimationFrame(() => {
      draft.node?.remove();
      Object.assign(draft, { node: this.#show({ role: "bot", text: draft.text }), frame: 0 });
    });
  }

  addReply(reply) {
    this.dropDraft();
    this.#show(reply);
  }

  dropDraft() {
    cancelAnimationFrame(this.#draft.frame);
    this.#draft.node?.remove();
    this.#draft = { text: "", node: null, frame: 0 };
  }

  fail(reason, retry, discard) {
    this.#replies.replaceChildren();
    const buttons = [
      el("button", { onclick: retry }, labels.retry),
      el("button", { onclick: discard }, labels.cancel),
    ];
    this.#failure = el("p", { className: "failure", role: "alert" }, reason, buttons);
    this.#bubble.append(this.#failure);
  }

  #show(reply) {
    const node = messageNode(reply, null, this.#literals);
    enableReplies(node, false); // until it is known to be stored
    return this.#replies.appendChild(node);
  }
}
