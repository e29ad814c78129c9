// Who the visitor is: the subject of the site's token, or else this browser's own random token.

import { browserStorage } from "./browser.js";
import { config } from "./config.js";

export const TOKEN_KEY = `bothost:${location.pathname}:${config.name}`;

export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function forgetConversation() {
  const token = randomId();
  browserStorage.write(TOKEN_KEY, token);
  return token;
}

// Read on first use, for by then the widget has lent its storage.
let ownToken;
const browserToken = () => (ownToken ??= browserStorage.read(TOKEN_KEY) ?? forgetConversation());

export const visitor = {
  siteToken: null, // it is never stored
  get token() {
    return this.siteToken ?? browserToken();
  },
  get id() {
    return idOf(this.siteToken);
  },
};

// Only the server verifies a token. This tells a renewed one from another person's.
export function idOf(siteToken) {
  if (!siteToken) return browserToken();
  try {
    const claims = siteToken.split(".")[1].replaceAll("-", "+").replaceAll("_", "/");
    return `signed-in:${JSON.parse(atob(claims)).sub}`;
  } catch {
    return "unreadable";
  }
}
