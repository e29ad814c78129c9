// Nodes are built, never parsed, so text stays text.

const present = (children) => children.flat(Infinity).filter(Boolean);

export const $ = (id) => document.getElementById(id);
export const fill = (node, ...children) => node.replaceChildren(...present(children));

// `name` is a tag, with its classes after dots.
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  fill(node, children);
  return node;
}

export const badge = (word) => el(`span.badge.${word}`, word);
export const button = (label, onclick, name = "button") =>
  Object.assign(el(name, label), { type: "button", onclick });
export const pretty = (value) => el("pre", typeof value === "string" ? value : JSON.stringify(value, null, 2));

export function meter(share) {
  const bar = el("i");
  bar.style.width = `${Math.min(1, share) * 100}%`;
  return el("div.meter", bar);
}

export function notify(text, { isError, undo } = {}) {
  const close = () => ($("notice").hidden = true);
  fill($("notice"), el("span", text), undo && button("Take back", undo), button("Close", close));
  Object.assign($("notice"), { hidden: false, className: isError ? "error" : "" });
}
