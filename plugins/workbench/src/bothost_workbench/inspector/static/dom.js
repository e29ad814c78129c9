// The console's helpers, and the inspector's own.

import { el } from "../shared/dom.js";

export * from "../shared/dom.js";

export const spell = (value) => JSON.stringify(value ?? null);

export function field(label, value, list) {
  const input = Object.assign(el("input"), { value, placeholder: label, ariaLabel: label });
  if (list) input.setAttribute("list", list);
  return input;
}

export function form(submit, ...children) {
  const node = el("form.row", children);
  node.onsubmit = (event) => (event.preventDefault(), submit());
  return node;
}

export function markCurrent(node, container = node.parentNode) {
  for (const other of container.querySelectorAll("[aria-current]")) other.ariaCurrent = null;
  node.ariaCurrent = true;
}
