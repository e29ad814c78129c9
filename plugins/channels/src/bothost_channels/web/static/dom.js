// Nodes are always built, never parsed from markup, so that text stays text.

// Where a workflow's links to its files lead, unless it has a `public_url`.
export const FILE_ADDRESS = /(\/api\/v1\/files\/\w+\/[\w%-]+\.\w+)/;

export const byId = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

// A button that sends a message. A double click's second half might hit the next question's.
export function replyButton(label, send) {
  const onclick = ({ detail }) => detail < 2 && send();
  return el("button", { type: "button", className: "reply", dir: "auto", onclick }, label);
}

const isFile = (address = "") => FILE_ADDRESS.exec(address)?.[0] === address;

export const isLink = (address) =>
  isFile(address) || (/^(https?:\/\/|mailto:|tel:)/i.test(address) && URL.canParse(address));

export const isPicture = (address) =>
  /^(https?:\/\/|data:image\/)/i.test(address) && URL.canParse(address);

export function link(address, ...children) {
  if (!isLink(address)) return el("span", {}, ...children);
  const href = isFile(address) ? new URL(address.replace("/api/v1/", ""), import.meta.url) : address;
  return el("a", { href, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

export function picture(address, alt) {
  if (!isPicture(address)) return el("span", { className: "absent" }, address || alt);
  const image = el("img", { src: address, alt, className: "picture" });
  image.onerror = () => image.replaceWith(link(address, el("span", { className: "absent" }, alt)));
  return image;
}
