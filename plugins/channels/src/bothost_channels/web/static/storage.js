// What a visitor has not sent yet. A tab keeps it through reloads and changes of page.

import { TOKEN_KEY, visitor } from "./visitor.js";

const key = () => `${TOKEN_KEY}:${visitor.id}`;

export function recall() {
  try {
    return JSON.parse(sessionStorage[key()] ?? "{}");
  } catch {
    return {};
  }
}

export const remember = (changes) => write({ ...recall(), ...changes });
export const forgetAll = () => write({});

function write(record) {
  try {
    sessionStorage[key()] = JSON.stringify(record);
  } catch {
    // Storage is blocked or full. The chat works, but a reload forgets.
  }
}
