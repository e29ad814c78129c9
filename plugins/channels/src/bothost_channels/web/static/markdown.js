// The Markdown that bots write, as nodes. HTML in it is text, and a line break is kept.

import { labels } from "./config.js";
import { FILE_ADDRESS, el, isLink, isPicture, link, picture, replyButton } from "./dom.js";
import { protect, restore } from "./literals.js";
import MarkdownIt from "./vendor/markdown-it.js";

const IDEOGRAPH = /[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]/;
const TASK = /^\[([ xX])\] /;

// The rules that are off would turn an indented line, or "[1]: source", into something else.
const parser = new MarkdownIt({ linkify: true }).disable(["code", "lheading", "reference"]);
const linksOnly = new MarkdownIt("zero", { linkify: true }).enable("linkify");
for (const each of [parser, linksOnly]) {
  each.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  each.validateLink = (address) => !address || isLink(address) || isPicture(address);
}
const { normalizeLink } = parser;
parser.normalizeLink = (address) => normalizeLink.call(parser, restore(address));

// CommonMark takes 2*3*4 for emphasis, and misses that of **注意：**是.
parser.inline.State = class extends parser.inline.State {
  scanDelims(start, canSplitWord) {
    const run = super.scanDelims(start, canSplitWord);
    const [before = " ", after = " "] = [this.src[start - 1], this.src[start + run.length]];
    const isInWord = run.length === 1 && /\w\w/.test(before + after);
    const opens = run.can_open || (canSplitWord && IDEOGRAPH.test(before) && /\S/.test(after));
    const closes = run.can_close || (canSplitWord && IDEOGRAPH.test(after) && /\S/.test(before));
    return { ...run, can_open: opens && !isInWord, can_close: closes && !isInWord };
  }
};

// `literals` are shown as they are, and with `isPlain` all of it is.
// `send({text})` is called for FastGPT's `[quick reply]()`.
export function markdown(text, { literals = [], isPlain, send } = {}) {
  const root = el("div");
  build(isPlain ? linksOnly.parse(text, {}) : parser.parse(protect(text, literals), {}), root, send);
  for (const item of root.querySelectorAll("li > p:first-child")) markTask(item);
  for (const table of root.querySelectorAll("table")) {
    const scroller = el("div", { className: "table", tabIndex: 0 });
    table.replaceWith(scroller);
    scroller.append(table);
  }
  return [...root.childNodes];
}

function build(tokens, parent, send) {
  for (const token of tokens) {
    if (token.nesting > 0) parent = parent.appendChild(container(token, send));
    else if (token.nesting < 0) parent = parent.parentNode;
    else if (token.type === "inline") build(token.children, parent, send);
    else parent.append(...[leaf(token, parent)].flat());
  }
}

function container(token, send) {
  if (token.tag === "a") {
    const address = token.attrGet("href");
    if (address) return link(address);
    const button = replyButton("", () => send({ text: button.textContent }));
    return button;
  }
  if (token.type === "heading_open") return el(token.tag < "h3" ? "h2" : "h3");
  const node = el(token.tag, token.tag === "p" ? { dir: "auto" } : {});
  if (token.attrGet("start") !== null) node.start = token.attrGet("start");
  if (token.attrGet("style")) node.className = token.attrGet("style").replace("text-align:", "");
  return node;
}

function leaf(token, parent) {
  const content = restore(token.content);
  switch (token.type) {
    case "fence":
      return el("pre", { tabIndex: 0 }, el("code", {}, content.replace(/\n$/, "")));
    case "code_inline":
      return el("code", {}, content);
    case "hr":
      return el("hr");
    case "softbreak":
    case "hardbreak":
      return "\n";
    case "image":
      return offeredPicture(token.attrGet("src"), content);
    default:
      // A table's cell has no other way to break a line.
      if (parent.closest("td, th")) return linked(token.content.replace(/<br ?\/?>/gi, "\n"));
      return parent.closest("a") ? content : linked(token.content);
  }
}

function linked(text) {
  const parts = restore(text).split(FILE_ADDRESS);
  return parts.map((part, index) => (index % 2 ? link(part, part) : part));
}

function markTask({ firstChild: text }) {
  const task = text?.nodeType === Node.TEXT_NODE && TASK.exec(text.data);
  if (!task) return;
  text.deleteData(0, task[0].length - 1);
  const ariaLabel = text.parentNode.textContent;
  text.before(el("input", { type: "checkbox", checked: task[1] !== " ", disabled: true, ariaLabel }));
}

// A model can be talked into putting the conversation into a picture's address, so it waits for a click.
function offeredPicture(address, alt) {
  if (!isPicture(address)) return link(address, alt);
  const { host } = new URL(address);
  const load = () => picture(address, alt || labels.picture);
  if (!host) return load();
  const offer = el("button", { className: "absent" }, `${labels.show_picture} ${host}`);
  offer.onclick = () => offer.replaceWith(load());
  return offer;
}
