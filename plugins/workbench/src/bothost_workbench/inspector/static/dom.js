// These scripts are served as one module. Nodes are built, never parsed, so text stays text.

const $ = (id) => document.getElementById(id);
const spell = (value) => JSON.stringify(value ?? null);
const present = (children) => children.flat(Infinity).filter(Boolean);
const fill = (node, ...children) => node.replaceChildren(...present(children));

// `name` is a tag, with its classes after dots.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  fill(node, children);
  return node;
}

const badge = (word) => el(`span.badge.${word}`, word);
const button = (label, onclick, name = "button") =>
  Object.assign(el(name, label), { type: "button", onclick });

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

function notify(text, { isError, undo } = {}) {
  const close = () => ($("notice").hidden = true);
  fill($("notice"), el("span", text), undo && button("Take back", undo), button("Close", close));
  Object.assign($("notice"), { hidden: false, className: isError ? "error" : "" });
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
