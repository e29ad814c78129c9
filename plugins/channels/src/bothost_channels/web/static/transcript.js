// The stored messages. Only those since the visitor last spoke can be answered.

import { labels } from "./config.js";
import { el, replyButton } from "./dom.js";
import { fieldsOf, forgetFormDraft, formNode } from "./forms.js";
import { literalsIn } from "./literals.js";
import { enableReplies, messageNode } from "./messages.js";
import { showRating } from "./rating.js";

export class Transcript {
  #list;
  #send;
  #entries = []; // each has a `message` and its `node`
  #asking; // the entry whose form is shown
  #form;
  literals = new Set();

  constructor(list, send) {
    this.#list = list;
    this.#send = send;
  }

  clear() {
    this.#entries = [];
    this.#list.replaceChildren();
  }

  // Add what the server gave, after the rest or before it, and return the new entries.
  add({ messages, ratings }, isEarlier = false) {
    for (const message of messages) if (message.role === "user") this.noteLiterals(message);
    const added = messages.map((message) => ({ message, node: this.#node(message) }));
    this.#entries = isEarlier ? [...added, ...this.#entries] : [...this.#entries, ...added];
    this.#list[isEarlier ? "prepend" : "append"](...added.map(({ node }) => node));
    for (const { message, node } of this.#entries) {
      if (message.position in ratings) showRating(node, ratings[message.position]);
    }
    return added;
  }

  noteLiterals({ text, label }) {
    for (const value of literalsIn(label ?? text ?? "")) this.literals.add(value);
  }

  // `isBusy` says that the visitor's next message is already on its way.
  // If that brings up a form, it returns where to look: a refused field, or the start of the replies.
  update(isBusy) {
    const answered = this.#entries.findLastIndex(({ message }) => message.role === "user");
    const open = this.#entries.slice(answered + 1);
    const form = this.#showForm(open);
    this.#entries.forEach(({ node }, index) => {
      enableReplies(node, index > answered && !isBusy);
      if (index < answered) node.querySelector(".retry")?.remove();
    });
    return form && (form.querySelector(".refused") ?? open[0].node);
  }

  #showForm(open) {
    const asking = open.findLast(({ message }) => fieldsOf(message));
    if (asking === this.#asking) return null;
    this.#form?.remove();
    this.#asking = asking;
    this.#form = asking?.node.appendChild(formNode(asking.message, this.#replier(asking.message)));
    if (!asking) forgetFormDraft();
    return this.#form;
  }

  #replier({ position }) {
    return (content) => this.#send({ ...content, replyTo: position });
  }

  #node(message) {
    const reply = this.#replier(message);
    const node = messageNode(message, reply, this.literals);
    if ("retry" in message) {
      const retry = replyButton(labels.retry, () => reply(this.#repetition(message.retry)));
      node.append(el("div", { className: "choices retry" }, retry));
    }
    return node;
  }

  // The server sends the stored message again. The rest is only for showing it meanwhile.
  #repetition(position) {
    const asked = this.#entries.find(({ message }) => message.position === position);
    return { repeat: position, text: asked?.message.text ?? "" };
  }
}
