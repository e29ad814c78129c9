// The Markdown that bots write, as nodes. HTML in it is text, and a line break is kept.

import { labels } from "./config.js";
import { el, isPicture, link, picture } from "./dom.js";

const MAX_DEPTH = 8;
const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])( *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
const isDivider = (line = "") => /^[ |:-]+$/.test(line) && line.includes("|") && line.includes("-");

// Each span is bounded, so that a mark which is never closed costs little.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<!`)(?<ticks>`{1,3})(?<code>[^`].{0,999}?)\k<ticks>(?!`)/,
    /(?<bang>!?)\[(?<label>[^[\]]{0,500})\]\((?:<(?<quoted>[^<>]*)>|(?<address>(?:[^\s()]|\([^\s()]*\))+))(?: "[^"]{0,200}")?\)/,
    /<(?<angled>https?:\/\/[^\s<>]+)>/,
    /(?<bare>https?:\/\/(?:[^\s<>()\u3000-\u303f\uff00-\uffef]|\([^\s<>()]*\))+(?<![.,;:!?'"*\]]))/,
    /(?<stars>\*{2,3}|~~)(?<marked>[^\s*](?:.{0,999}?[^\s*])?\*??)\k<stars>(?!\*)/,
    /(?<![\w*])(?<mark>\*|_{1,2})(?<stressed>[^\s*_](?:.{0,499}?[^\s*_])?)\k<mark>(?![\w*])/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const TAGS = { "*": "em", _: "em", "**": "strong", __: "strong", "***": "strong", "~~": "del" };

export const markdown = (text) => blocks(text.replaceAll("\t", "    ").split(/\r?\n/), 0);

function blocks(lines, depth) {
  if (depth > MAX_DEPTH) return [el("p", {}, lines.join("\n"))];
  const nodes = [];
  let at = 0;
  const takeWhile = (belongs) => {
    const start = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  const opensTable = () => lines[at].includes("|") && isDivider(lines[at + 1]);
  const opensBlock = (line) =>
    [FENCE, HEADING, RULE, QUOTE, ITEM].some((pattern) => pattern.test(line)) || opensTable();

  while (at < lines.length) {
    const line = lines[at];
    let match;
    if (!line.trim()) {
      at++;
    } else if ((match = FENCE.exec(line))) {
      at++;
      const code = takeWhile((next) => !next.trimStart().startsWith(match[1]));
      at++;
      nodes.push(el("pre", { tabIndex: 0 }, el("code", {}, code.join("\n"))));
    } else if ((match = HEADING.exec(line))) {
      at++;
      nodes.push(el(match[1].length < 3 ? "h2" : "h3", {}, inline(match[2])));
    } else if (RULE.test(line)) {
      at++;
      nodes.push(el("hr"));
    } else if (QUOTE.test(line)) {
      const quoted = takeWhile((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      nodes.push(el("blockquote", {}, blocks(quoted, depth + 1)));
    } else if ((match = ITEM.exec(line))) {
      at++;
      const indent = new RegExp(`^ {${match[1].length + 1},${match[0].length}}`);
      const below = takeWhile((next) => !next.trim() || indent.test(next));
      const body = [line.slice(match[0].length), ...below.map((next) => next.replace(indent, ""))];
      const tag = match[2] ? "ol" : "ul";
      if (nodes.at(-1)?.localName !== tag) nodes.push(el(tag, match[2] ? { start: match[2] } : {}));
      nodes.at(-1).append(el("li", {}, blocks(body, depth + 1)));
    } else if (opensTable()) {
      at += 2;
      nodes.push(table(line, takeWhile((next) => next.includes("|"))));
    } else {
      const paragraph = takeWhile((next) => next.trim() && !opensBlock(next));
      nodes.push(el("p", { dir: "auto" }, inline(paragraph.join("\n"))));
    }
  }
  return nodes;
}

function table(head, body) {
  const row = (line, tag) => {
    const cells = line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
    return el("tr", {}, cells.map((cell) => el(tag, {}, inline(cell.trim()))));
  };
  const rows = body.map((line) => row(line, "td"));
  const whole = el("table", {}, el("thead", {}, row(head, "th")), el("tbody", {}, rows));
  return el("div", { className: "table", tabIndex: 0 }, whole);
}

function inline(text, depth = 0) {
  const nodes = [];
  let end = 0;
  for (const match of depth > MAX_DEPTH ? [] : text.matchAll(INLINE)) {
    nodes.push(text.slice(end, match.index), span(match.groups, depth + 1) ?? match[0]);
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

function span(found, depth) {
  const address = found.quoted ?? found.address ?? found.angled ?? found.bare;
  if (found.escaped) return found.escaped;
  if (found.code) return el("code", {}, found.code);
  if (found.bang) return isPicture(address) ? offeredPicture(address, found.label) : null;
  if (address !== undefined) {
    const node = link(address, found.label ? inline(found.label, depth) : address);
    for (const inner of node.querySelectorAll("a")) inner.replaceWith(...inner.childNodes);
    return node.href ? node : null;
  }
  return el(TAGS[found.stars ?? found.mark], {}, inline(found.marked ?? found.stressed, depth));
}

// A model can be talked into putting the conversation into a picture's address, so it waits for a click.
function offeredPicture(address, alt) {
  const { host } = new URL(address);
  const load = () => picture(address, alt || labels.picture);
  if (!host) return load();
  const offer = el("button", { className: "absent" }, `${labels.show_picture} ${host}`);
  offer.onclick = () => offer.replaceWith(load());
  return offer;
}
