// The messages on the page, kept in step with the server's log.

import { labels } from "./config.js";
import { el } from "./dom.js";
import { messageNode } from "./messages.js";
import { history, randomId, reasonOf, takeTurn } from "./server.js";

export class Conversation {
  #log;
  #listener;
  #version = null;
  #streamed = []; // on the page, but not yet read back from the log
  #unsent = new Map(); // nodes by message id: waiting, under way or failed
  #queue = Promise.resolve();

  // The listener is told when a message is `sent`, when the bot is `busy`, and what was `heard`.
  constructor(log, listener) {
    this.#log = log;
    this.#listener = listener;
  }

  send = (content) => {
    const message = { role: "user", id: randomId(), ...content };
    this.#unsent.set(message.id, this.#node(message));
    this.#deliver(message);
  };

  catchUp = () => this.#inTurn(() => this.#readLog());

  #inTurn(work) {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  #node(message) {
    return messageNode(message, this.send);
  }

  #deliver(message) {
    const node = this.#unsent.get(message.id);
    node.querySelector(".failure")?.remove();
    this.#log.append(node);
    this.#listener.sent();
    this.#inTurn(() => this.#takeTurn(message, node));
  }

  async #takeTurn(message, node) {
    if (!this.#unsent.has(message.id)) return; // the log showed that it had arrived
    const said = [{ message, node }];
    const draft = new Draft((text) => this.#node({ role: "bot", text }));
    this.#listener.busy(true);
    try {
      for await (const event of takeTurn(message)) {
        const last = said.at(-1).node;
        this.#listener.busy(event.type !== "delta");
        if (event.type === "delta") {
          draft.add(event.text, last);
        } else {
          draft.clear();
          said.push({ message: event.reply, node: this.#node(event.reply) });
          last.after(said.at(-1).node);
        }
      }
      this.#unsent.delete(message.id);
      this.#streamed.push(...said);
      this.#listener.heard(said.slice(1).map(({ node }) => node));
    } catch (error) {
      for (const reply of said.slice(1)) reply.node.remove();
      // With the same id, a turn that was stored after all is not taken twice.
      const retry = el("button", { onclick: () => this.#deliver(message) }, labels.retry);
      node.append(el("p", { className: "failure", role: "alert" }, reasonOf(error), " ", retry));
    } finally {
      draft.clear();
      this.#listener.busy(false);
    }
  }

  async #readLog() {
    const { since, version, messages } = await history(this.#version ?? 0);
    const isContinued = since === this.#version;
    if (!isContinued) {
      this.#streamed = [];
      this.#log.replaceChildren(...this.#unsent.values());
    }
    const differs = ({ message }, index) => identity(message) !== identity(messages[index] ?? {});
    const first = this.#streamed.findIndex(differs);
    const same = first < 0 ? this.#streamed.length : first;
    for (const { node } of this.#streamed.slice(same)) node.remove();
    for (const { id } of messages) {
      this.#unsent.get(id)?.remove();
      this.#unsent.delete(id);
    }
    const nodes = messages.slice(same).map((message) => this.#node(message));
    const waiting = [...this.#unsent.values()].filter((node) => !node.querySelector(".failure"));
    this.#log.append(...nodes, ...waiting);
    [this.#version, this.#streamed] = [version, []];
    if (isContinued) this.#listener.heard(nodes.filter((node) => node.matches(".bot")));
  }
}

const identity = (message) => message.id ?? JSON.stringify(message);

// A reply that is still being written. It is drawn at most once a frame.
class Draft {
  #draw;
  #text = "";
  #node = null;
  #frame = 0;

  constructor(draw) {
    this.#draw = draw;
  }

  add(piece, previous) {
    this.#text += piece;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#node?.remove();
      previous.after((this.#node = this.#draw(this.#text)));
    });
  }

  clear() {
    cancelAnimationFrame(this.#frame);
    this.#node?.remove();
    [this.#text, this.#node, this.#frame] = ["", null, 0];
  }
}
