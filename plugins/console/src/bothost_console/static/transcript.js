// One message of a conversation, for the console and the inspector.

import { badge, button, el, pretty } from "./dom.js";

const picture = (src) => Object.assign(el("img"), { src, alt: "A picture from the visitor" });

// `role` is user, bot, operator or notice. Without `press`, buttons are only shown.
export function message({ role, content, caption, flags = [] }, press) {
  const { text, images = [], buttons = [], quick_replies = [], ...rest } = content;
  const choices = [buttons, quick_replies].flat().map((choice) => {
    const node = button(String(choice?.title), () => press(String(choice.payload ?? choice.title)));
    return Object.assign(node, { disabled: !press });
  });
  return el(`div.message.from-${role}`,
    el(`div.bubble.${role}`,
      el("bdi", text),
      images.map(picture),
      Object.keys(rest).length > 0 && pretty(rest),
      choices.length > 0 && el("div.row", choices)),
    (caption || flags.length > 0) && el("div.caption", caption, flags.map(badge)));
}
