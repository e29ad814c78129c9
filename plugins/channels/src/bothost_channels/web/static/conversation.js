// Sends the visitor's messages in order, and keeps the page in step with the server's log.

import { el } from "./dom.js";
import { Refusal, history, reasonOf, takeTurn } from "./server.js";
import { recall, remember } from "./storage.js";
import { Transcript } from "./transcript.js";
import { Unsent } from "./unsent.js";
import { randomId } from "./visitor.js";

const ALREADY_ANSWERED = 410;

export class Conversation {
  #listener;
  #transcript;
  #unsentList = el("div");
  #unsent = new Map(); // by message id
  #start = 0; // the page shows the log from this position up to `#version`
  #version = null;
  #queue = Promise.resolve();
  #nextRead = null;

  // The listener is told when a message is `sent`, when the bot is `busy`, what was `read` from
  // the log, when a form is `asked`, and of any change that may need the rest of the page `updated`.
  constructor(log, listener) {
    this.#listener = listener;
    this.#transcript = new Transcript(log.appendChild(el("div")), this.send);
    log.append(this.#unsentList);
  }

  get hasEarlier() {
    return this.#start > 0;
  }

  // Go on where a reload interrupted. With the same id, a turn that was stored is not taken twice.
  resume() {
    this.catchUp().catch(() => {});
    for (const { refusal, ...message } of recall().unsent ?? []) {
      if (refusal) this.#fail(this.#add(message), new Refusal(refusal));
      else this.#deliver(message);
    }
  }

  send = (content) => {
    this.#deliver({ role: "user", id: randomId(), ...content });
    this.#listener.sent();
  };

  catchUp = () => {
    return (this.#nextRead ??= this.#inOrder(() => {
      this.#nextRead = null;
      return this.#readLog();
    }));
  };

  async showEarlier() {
    const before = this.#start;
    const page = await history({ before });
    if (before !== this.#start) return;
    this.#start = page.since;
    this.#transcript.add(page, true);
    this.#update();
  }

  #inOrder(work) {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  #add(message) {
    this.#unsent.get(message.id)?.node.remove();
    this.#transcript.noteLiterals(message);
    const unsent = new Unsent(message, this.#transcript.literals);
    this.#unsent.set(message.id, unsent);
    this.#unsentList.append(unsent.node);
    this.#update();
    return unsent;
  }

  #drop(id) {
    this.#unsent.get(id)?.node.remove();
    this.#unsent.delete(id);
  }

  #deliver(message) {
    const unsent = this.#add(message);
    this.#inOrder(() => this.#takeTurn(unsent));
  }

  async #takeTurn(unsent) {
    if (!this.#unsent.has(unsent.message.id)) return; // the log showed that it had arrived
    this.#listener.busy(true);
    try {
      for await (const event of takeTurn(unsent.message)) {
        this.#listener.busy(event.type !== "delta");
        if (event.type === "delta") unsent.addDelta(event.text);
        else unsent.addReply(event.reply);
      }
    } catch (error) {
      if (error.status !== ALREADY_ANSWERED) return this.#fail(unsent, error);
    } finally {
      unsent.dropDraft();
      this.#listener.busy(false);
    }
    unsent.isOver = true;
    await this.#readLog();
  }

  #fail(unsent, error) {
    const { message } = unsent;
    const discard = () => {
      this.#drop(message.id);
      this.#update();
    };
    // Leaving the page also breaks a request. So only a refusal keeps the next page from resending.
    unsent.refusal = error instanceof Refusal ? error.message : undefined;
    unsent.fail(reasonOf(error), () => this.send(message), discard);
    this.#update();
  }

  async #readLog() {
    const page = await history({ since: this.#version ?? 0 });
    const isContinued = page.since === this.#version;
    if (!isContinued) {
      this.#transcript.clear();
      this.#start = page.since;
    }
    this.#version = page.version;
    for (const { id } of page.messages) this.#drop(id);
    for (const [id, { isOver }] of this.#unsent) if (isOver) this.#drop(id);
    const added = this.#transcript.add(page);
    this.#update();
    const replies = added.filter(({ message }) => message.role === "bot");
    this.#listener.read({ replies, handoff: page.handoff, isContinued });
  }

  #update() {
    const all = [...this.#unsent.values()];
    const question = this.#transcript.update(all.some(({ hasFailed }) => !hasFailed));
    const storable = all.filter(({ message }) => !message.isSecret);
    remember({ unsent: storable.map(({ message, refusal }) => ({ ...message, refusal })) });
    this.#listener.updated();
    if (question) this.#listener.asked(question);
  }
}
