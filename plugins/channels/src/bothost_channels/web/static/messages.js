// One message as a node. `send({text, label})` is called for a button.

import { fileChip, fileName } from "./attachments.js";
import { config, labels } from "./config.js";
import { el, link, picture, replyButton } from "./dom.js";
import { fieldsOf } from "./forms.js";
import { markdown } from "./markdown.js";
import { ratingNode } from "./rating.js";

const listOf = (value) => (Array.isArray(value) ? value.filter(Boolean) : []);
const textOf = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

// `literals` are the visitor's own values, in which nothing is Markdown.
export function messageNode(message, send, literals) {
  if (message.notice) return el("p", { className: "notice", dir: "auto" }, message.text);
  const parts = message.role === "user" ? userParts(message) : botParts(message, send, literals);
  return el("div", { className: `message ${message.role}` }, speaker(message), parts.flat());
}

export function choices(buttons, send) {
  const nodes = listOf(buttons).map((button) => {
    const label = textOf(button.title ?? button.payload ?? button);
    if (button.url) return link(button.url, label);
    return replyButton(label, () => send({ text: textOf(button.payload ?? label), label }));
  });
  return nodes.length ? el("div", { className: "choices" }, nodes) : null;
}

export function enableReplies(node, isEnabled) {
  for (const control of node.querySelectorAll(".reply, fieldset")) control.disabled = !isEnabled;
}

export const operatorName = (name) => (name === "operator" ? labels.operator : name);

function speaker({ role, operator }) {
  if (operator) return el("span", { className: "speaker", dir: "auto" }, operatorName(operator));
  return el("span", { className: "unseen" }, `${role === "user" ? labels.you : config.title}: `);
}

function userParts({ text, label, images, files }) {
  const words = label ?? text;
  return [
    (images ?? []).map((address) => picture(address, labels.picture)),
    (files ?? []).map((address) => fileChip(fileName(address))),
    words && el("div", { className: "bubble", dir: "auto" }, words),
  ];
}

function botParts(reply, send, literals) {
  const isQuestion = fieldsOf(reply) || (reply.custom?.type === "userSelect" && reply.buttons);
  const prose = reply.text && markdown(textOf(reply.text), { literals, send, isPlain: reply.is_plain });
  return [
    prose && el("div", { className: "bubble" }, prose, reply.citations && sources(reply.citations)),
    reply.truncated && el("p", { className: "aside" }, labels.truncated),
    reply.image && picture(reply.image, labels.picture),
    reply.attachment && attachment(reply.attachment, send),
    reply.elements && cards(reply.elements, send),
    reply.custom && !isQuestion && data(reply.custom),
    choices([...listOf(reply.buttons), ...listOf(reply.quick_replies)], send),
    reply.ratable && config.ratings && ratingNode(reply.position),
  ];
}

function sources(citations) {
  const items = citations.map(({ n, title = "", link: address, page }, index) => {
    const place = page && !title.includes(page) && ` · ${labels.page} ${page}`;
    const about = el("span", {}, link(address, title), place);
    return el("li", {}, el("b", {}, `${n ?? index + 1}`), " ", about);
  });
  return el("ol", { className: "sources", ariaLabel: labels.sources }, items);
}

function cards(elements, send) {
  const card = ({ title, subtitle, image_url, buttons }) =>
    el(
      "div",
      { className: "card" },
      image_url && picture(image_url, ""),
      title && el("strong", {}, title),
      subtitle && el("p", {}, subtitle),
      choices(buttons, send),
    );
  return el("div", { className: "cards", tabIndex: 0 }, listOf(elements).map(card));
}

function attachment(given, send) {
  const payload = typeof given === "string" ? { url: given } : (given.payload ?? given);
  const address = payload.src ?? payload.url;
  if (payload.elements) return cards([payload.elements].flat(), send);
  if (typeof address !== "string") return data(given);
  if (given.type === "image") return picture(address, payload.title ?? labels.picture);
  return el("div", { className: "bubble" }, link(address, payload.title ?? address));
}

function data(value) {
  const json = el("pre", { tabIndex: 0 }, JSON.stringify(value, null, 2));
  return el("details", { className: "bubble" }, el("summary", {}, labels.data), json);
}
