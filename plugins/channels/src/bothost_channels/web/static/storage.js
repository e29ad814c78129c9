// What a visitor has not sent yet. A tab keeps it through reloads and changes of page.

import { tabStorage } from "./browser.js";
import { TOKEN_KEY, visitor } from "./visitor.js";

const key = () => `${TOKEN_KEY}:${visitor.id}`;
const write = (record) => tabStorage.write(key(), JSON.stringify(record));

export const recall = () => JSON.parse(tabStorage.read(key())) ?? {};
export const remember = (changes) => write({ ...recall(), ...changes });
export const forgetAll = () => write({});
