// A workflow's input form. Its answer is one JSON object, by the fields' keys.

import { labels } from "./config.js";
import { el } from "./dom.js";

const INPUT_TYPES = { numberInput: "number", password: "password" };

export function form(fields, send) {
  const controls = fields.map(control);
  const rows = fields.map(({ key, label, description }, index) => {
    const hint = description && el("small", {}, description);
    return el("label", {}, el("span", {}, label || key), hint, controls[index]);
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const values = controls.map(valueOf);
    const line = ({ key, label, type }, index) =>
      `${label || key}: ${type === "password" ? "•••" : (values[index] ?? "")}`;
    const answer = Object.fromEntries(fields.map(({ key }, index) => [key, values[index]]));
    send({ text: JSON.stringify(answer), label: fields.map(line).join("\n") });
  };
  const submit = el("button", { className: "primary" }, labels.send);
  return el("form", { className: "card", onsubmit }, rows, el("div", { className: "choices" }, submit));
}

function control({ type, required, defaultValue, list, min, max }) {
  const common = { required: Boolean(required), value: defaultValue ?? "" };
  if (type === "select" || type === "multipleSelect") {
    const chosen = [defaultValue].flat();
    const multiple = type === "multipleSelect";
    const options = (list ?? []).map(({ label, value }) =>
      el("option", { value, selected: chosen.includes(value) }, label || value),
    );
    return el("select", { required: common.required, multiple }, !multiple && el("option"), options);
  }
  if (type === "textarea") return el("textarea", { ...common, rows: 3 });
  if (type === "switch") return el("input", { type: "checkbox", checked: defaultValue === true });
  const limits = { min: min ?? "", max: max ?? "", step: "any" };
  return el("input", { type: INPUT_TYPES[type] ?? "text", ...limits, ...common });
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "number") return control.value === "" ? null : control.valueAsNumber;
  return control.multiple ? [...control.selectedOptions].map(({ value }) => value) : control.value;
}
