// The files of a message or of a form's field. Each is uploaded as soon as it is chosen.

import { config, filled, labels } from "./config.js";
import { el } from "./dom.js";
import { reasonOf, upload } from "./server.js";

export function fileName(address) {
  if (!address.startsWith("upload:")) return address;
  return decodeURIComponent(address.slice(address.indexOf("/") + 1));
}

export const fileChip = (name, ...more) =>
  el("span", { className: "file" }, el("span", { dir: "auto" }, name), ...more);

export class Attachments {
  #limit;
  #files; // each has a `name`, and an `address` once it is uploaded
  #list = el("div", { className: "files" });
  #error = el("p", { className: "error", role: "alert" });
  node = el("div", { className: "attachments" }, this.#list, this.#error);

  // Its node gets an "input" event at each change.
  constructor(limit, addresses = []) {
    this.#limit = limit;
    this.#files = addresses.map((address) => ({ name: fileName(address), address }));
    this.#draw();
  }

  get addresses() {
    return this.#files.map(({ address }) => address).filter(Boolean);
  }

  get isBusy() {
    return this.addresses.length < this.#files.length;
  }

  add(files) {
    this.#error.textContent = "";
    for (const file of files) this.#upload(file);
  }

  clear() {
    this.#error.textContent = "";
    this.#remove(...this.#files);
  }

  async #upload(file) {
    const max = config.max_file_megabytes;
    if (this.#files.length >= this.#limit) return this.#refuse(file, labels.file_limit);
    if (file.size > max * 2 ** 20) return this.#refuse(file, filled(labels.file_too_large, { max }));
    const entry = { name: file.name };
    this.#files.push(entry);
    this.#draw();
    try {
      entry.address = await upload(file);
      this.#draw();
    } catch (error) {
      this.#refuse(file, reasonOf(error));
      this.#remove(entry);
    }
  }

  #refuse({ name }, reason) {
    this.#error.textContent = `${name}: ${reason}`;
  }

  #remove(...entries) {
    this.#files = this.#files.filter((entry) => !entries.includes(entry));
    this.#draw();
  }

  #draw() {
    this.#list.replaceChildren(...this.#files.map((entry) => this.#chip(entry)));
    this.node.dispatchEvent(new Event("input", { bubbles: true }));
  }

  #chip(entry) {
    const ariaLabel = filled(labels.remove_file, entry);
    const remove = el("button", { type: "button", ariaLabel, onclick: () => this.#remove(entry) }, "×");
    return fileChip(entry.name, !entry.address && el("small", {}, labels.uploading), remove);
  }
}
