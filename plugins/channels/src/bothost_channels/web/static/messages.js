// One message as a node. `send({text, label})` is called for a button or a form.

import { config, labels } from "./config.js";
import { el, link, picture } from "./dom.js";
import { form } from "./forms.js";
import { markdown } from "./markdown.js";

const listOf = (value) => (Array.isArray(value) ? value.filter(Boolean) : []);
const textOf = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

export function messageNode(message, send) {
  const isUser = message.role === "user";
  const speaker = el("span", { className: "unseen" }, `${isUser ? labels.you : config.title}: `);
  const parts = (isUser ? userParts(message) : botParts(message, send)).flat().filter(Boolean);
  return el("div", { className: `message ${message.role}`, hidden: !parts.length }, speaker, parts);
}

export function choices(buttons, send) {
  const nodes = listOf(buttons).map((button) => {
    const label = textOf(button.title ?? button.payload ?? button);
    if (button.url) return link(button.url, label);
    const text = textOf(button.payload ?? label);
    return el("button", { dir: "auto", onclick: () => send({ text, label }) }, label);
  });
  return nodes.length ? el("div", { className: "choices" }, nodes) : null;
}

function userParts({ text, label, images }) {
  const words = label ?? text;
  return [
    (images ?? []).map((address) => picture(address, labels.picture)),
    words && el("div", { className: "bubble", dir: "auto" }, words),
  ];
}

function botParts(reply, send) {
  const fields = reply.custom?.type === "userInput" && listOf(reply.custom.params?.inputForm);
  const isChoice = reply.custom?.type === "userSelect" && reply.buttons;
  return [
    reply.text && prose(textOf(reply.text), listOf(reply.citations)),
    reply.image && picture(reply.image, labels.picture),
    reply.attachment && attachment(reply.attachment, send),
    reply.elements && cards(reply.elements, send),
    fields ? form(fields, send) : reply.custom && !isChoice && data(reply.custom),
    choices([...listOf(reply.buttons), ...listOf(reply.quick_replies)], send),
  ];
}

function prose(text, citations) {
  // For channels with text alone, an answer's last paragraph names its sources.
  const end = text.lastIndexOf("\n\n");
  const isListed = (cited) => text.includes(cited.source, end);
  const hasFooter = end > 0 && citations.length && citations.every(isListed);
  const body = markdown(hasFooter ? text.slice(0, end) : text);
  return el("div", { className: "bubble" }, body, citations.length > 0 && sources(citations));
}

function sources(citations) {
  const items = citations.map(({ n, source, heading, page }, index) => {
    const place = [heading, page && `${labels.page} ${page}`].filter(Boolean).join(", ");
    const name = link(source, textOf(source ?? ""));
    return el("li", {}, el("b", {}, `${n ?? index + 1}`), " ", el("span", {}, name, place && ` · ${place}`));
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
