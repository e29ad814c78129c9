// A workflow's input form. Its answer is one JSON object, by the fields' keys.

import { labels } from "./config.js";
import { el, replyButton } from "./dom.js";
import { control } from "./fields.js";
import { recall, remember } from "./storage.js";

let draft; // what the visitor has entered: `values` by key, and the `keys` of the form

export function forgetFormDraft() {
  draft = null;
  remember({ form: null });
}

export function fieldsOf({ custom }) {
  const fields = custom?.type === "userInput" && custom.params?.inputForm;
  return Array.isArray(fields) ? fields.filter(Boolean) : null;
}

export function formNode(message, send) {
  const fields = fieldsOf(message);
  const keys = JSON.stringify(fields.map(({ key }) => key));
  draft ??= recall().form;
  const entered = new Map(draft?.keys === keys ? draft.values : []);
  const rows = fields.map((field) => {
    const value = entered.has(field.key) ? entered.get(field.key) : field.defaultValue;
    return { field, ...control(field, value) };
  });

  function keep({ field, value }) {
    draft = { keys, values: [...entered.set(field.key, value())] };
    const isPublic = ([key]) => !fields.some((other) => other.key === key && isPassword(other));
    remember({ form: { keys, values: draft.values.filter(isPublic) } });
  }
  rows.filter(({ field }) => field.error).forEach(keep);

  function onsubmit(event) {
    event.preventDefault();
    const answer = Object.fromEntries(rows.map(({ field, value }) => [field.key, value()]));
    const lines = rows.map(({ field, shown }) => `${nameOf(field)}: ${shown() || "–"}`);
    forgetFormDraft();
    send({ text: JSON.stringify(answer), label: lines.join("\n"), isSecret: fields.some(isPassword) });
  }

  const { cancel } = message.custom.params;
  const buttons = [
    el("button", { className: "primary" }, labels.send),
    cancel && replyButton(labels.cancel, () => send({ text: cancel, label: labels.cancel })),
  ];
  const nodes = rows.map((row, index) => rowNode(row, `field-${index}`, () => keep(row)));
  const all = el("fieldset", {}, nodes, el("div", { className: "choices" }, buttons));
  return el("form", { className: "card", onsubmit }, all);
}

const isPassword = ({ type }) => type === "password";
const nameOf = ({ label, key }) => String(label || key).replace(/[:：]$/, "");

function rowNode({ field, node, input }, id, oninput) {
  const { label, key, description, error } = field;
  const hint = description && el("small", { id: `${id}-hint` }, description);
  const reason = error && el("p", { id: `${id}-error`, className: "error" }, error);
  Object.assign(input, { id, ariaInvalid: String(Boolean(error)) });
  input.setAttribute("aria-describedby", [hint?.id, reason?.id].filter(Boolean).join(" "));
  const name = el("label", { htmlFor: id }, label || key);
  return el("div", { className: error ? "field refused" : "field", oninput }, name, hint, node, reason);
}
