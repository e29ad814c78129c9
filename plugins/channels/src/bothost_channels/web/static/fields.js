// The controls of a form. Each has a `node`, the `input` that its label names, and two functions:
// `value` gives what is sent, and `shown` gives that in the visitor's words.

import { Attachments, fileName } from "./attachments.js";
import { labels } from "./config.js";
import { el } from "./dom.js";

const DEFAULT_MAX_FILES = 5;
const MASK = "•••";

const CONTROLS = {
  textarea: (field, value) => simple(el("textarea", { rows: 3, ...common(field, value) })),
  numberInput: number,
  password,
  switch: toggle,
  select,
  multipleSelect: checkboxes,
  timePointSelect: moment,
  timeRangeSelect: period,
  fileSelect: files,
  file: files,
};

export const control = (field, value) => (CONTROLS[field.type] ?? line)(field, value);

const listOf = (value) => [value ?? []].flat();
const textOf = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
const common = ({ required }, value) => ({ required: Boolean(required), value: textOf(value ?? "") });

function simple(input, overrides = {}) {
  return { node: input, input, value: () => input.value, shown: () => input.value, ...overrides };
}

function line(field, value) {
  return simple(el("input", { type: "text", ...common(field, value) }));
}

function number(field, value) {
  const limits = { min: field.min ?? "", max: field.max ?? "", step: "any" };
  const input = el("input", { type: "number", ...limits, ...common(field, value) });
  return simple(input, { value: () => (input.value === "" ? null : input.valueAsNumber) });
}

// The server never sends a password back. If it has kept one, a blank field leaves that as it is.
function password(field, value) {
  const input = el("input", { type: "password", ...common(field, value) });
  if (field.isKept) Object.assign(input, { required: false, placeholder: MASK });
  return simple(input, {
    value: () => input.value || (field.isKept ? undefined : ""),
    shown: () => (input.value || field.isKept ? MASK : ""),
  });
}

function toggle(field, value) {
  const input = el("input", { type: "checkbox", checked: value === true });
  return simple(input, {
    value: () => input.checked,
    shown: () => (input.checked ? labels.yes : labels.no),
  });
}

const optionName = ({ label, value }) => String(label || value);
const isChosen = (option, value) => listOf(value).map(String).includes(String(option.value));

function select({ list, required }, value) {
  const options = listOf(list).map((option) =>
    el("option", { value: option.value, selected: isChosen(option, value) }, optionName(option)),
  );
  const input = el("select", { required: Boolean(required) }, el("option"), options);
  return simple(input, { shown: () => input.selectedOptions[0].text });
}

function checkboxes({ list, label, key }, value) {
  const options = listOf(list);
  const boxes = options.map((option) => el("input", { type: "checkbox", checked: isChosen(option, value) }));
  const rows = options.map((option, n) => el("label", { className: "option" }, boxes[n], optionName(option)));
  const chosen = () => options.filter((_, n) => boxes[n].checked);
  return simple(el("div", { role: "group", ariaLabel: label || key }, rows), {
    value: () => chosen().map((option) => String(option.value)),
    shown: () => chosen().map(optionName).join(", "),
  });
}

function moment(field, value) {
  const { timeGranularity = "day" } = field;
  const [type, length] = timeGranularity === "day" ? ["date", 10] : ["datetime-local", 16];
  const input = el("input", { type, ...common(field, String(value ?? "").slice(0, length)) });
  const text = () => input.value.replace("T", " ");
  return simple(input, { value: text, shown: text });
}

function period(field, value) {
  const [start, end] = [0, 1].map((index) => moment(field, listOf(value)[index]));
  end.input.ariaLabel = `${field.label || field.key} (2)`;
  const ends = () => [start.value(), end.value()].filter(Boolean);
  return simple(start.input, {
    node: el("div", { className: "pair" }, start.node, "–", end.node),
    value: () => (ends().length ? ends() : null),
    shown: () => ends().join(" – "),
  });
}

function files(field, value) {
  const limit = field.maxFiles || DEFAULT_MAX_FILES;
  const given = listOf(value).filter(Boolean).map((file) => String(file.url ?? file));
  const attachments = new Attachments(limit, given);
  const input = el("input", { type: "file", hidden: true, multiple: limit > 1 });
  input.onchange = () => {
    attachments.add([...input.files]);
    input.value = "";
  };
  const add = el("button", { type: "button", onclick: () => input.click() }, labels.add_file);
  const link = el("input", { type: "url", placeholder: labels.file_link, ariaLabel: labels.file_link });
  const ways = el("div", { className: "pair" }, el("div", { className: "choices" }, add), link);
  const addresses = () => [...attachments.addresses, link.value].filter(Boolean);
  function validate() {
    link.required = Boolean(field.required) && !attachments.addresses.length;
    link.setCustomValidity(attachments.isBusy ? labels.uploading : "");
  }
  validate();
  const group = { role: "group", ariaLabel: field.label || field.key, oninput: validate };
  return simple(input, {
    node: el("div", group, input, attachments.node, ways),
    value: () => (addresses().length ? addresses() : null),
    shown: () => addresses().map(fileName).join(", "),
  });
}
