// Nodes are always built, never parsed from markup, so that text stays text.

export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const isLink = (address) => /^(https?:\/\/|mailto:|tel:)/i.test(address) && URL.canParse(address);

export const isPicture = (address) =>
  /^(https?:\/\/|data:image\/)/i.test(address) && URL.canParse(address);

export function link(address, ...children) {
  if (!isLink(address)) return el("span", {}, ...children);
  return el("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

export function picture(address, alt) {
  if (!isPicture(address)) return el("span", { className: "absent" }, address || alt);
  const image = el("img", { src: address, alt, className: "picture" });
  image.onerror = () => image.replaceWith(link(address, el("span", { className: "absent" }, alt)));
  return image;
}
