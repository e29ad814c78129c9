// These scripts are served as one module.

import { $, badge, button, el, fill, meter, notify, pretty } from "./shared/dom.js";
import { message } from "./shared/transcript.js";

const spell = (value) => JSON.stringify(value ?? null);

function field(label, value, list) {
  const input = Object.assign(el("input"), { value, placeholder: label, ariaLabel: label });
  if (list) input.setAttribute("list", list);
  return input;
}

function form(submit, ...children) {
  const node = el("form.row", children);
  node.onsubmit = (event) => (event.preventDefault(), submit());
  return node;
}

function markCurrent(node) {
  for (const other of node.parentNode.children) other.ariaCurrent = other === node;
}

// After a refusal, it shows the reason and gives null.
async function call(path, body = {}) {
  const token = new URLSearchParams(location.search).get("token");
  document.body.classList.add("busy");
  if ($("notice").className === "error") $("notice").hidden = true;
  try {
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (response.ok) return answer;
    notify(answer.error, { isError: true });
  } catch {
    notify("bothost did not answer. Its terminal may say why.", { isError: true });
  } finally {
    document.body.classList.remove("busy");
  }
  return null;
}

function announce({ file, seconds, notes }, afterTakingBack) {
  if (!notes) return notify(`Wrote ${file}`);
  const undo = async () => {
    if (!(await call("bot/take-back"))) return;
    notify("Taken back.");
    afterTakingBack();
  };
  notify([`Saved to ${file}, and live in ${seconds.toFixed(1)} s.`, ...notes].join("\n"), { undo });
}
