// Who the visitor is: the subject of the site's token, or else this browser's own random token.

import { config } from "./config.js";

export const TOKEN_KEY = `bothost:${location.pathname}:${config.name}`;

export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

function keep(choose) {
  try {
    return (localStorage[TOKEN_KEY] = choose());
  } catch {
    return randomId(); // where storage is blocked, the conversation lasts as long as the page
  }
}

const browserToken = keep(() => localStorage[TOKEN_KEY] ?? randomId());
export const forgetConversation = () => keep(randomId);

export const visitor = {
  siteToken: null, // it is never stored
  get token() {
    return this.siteToken ?? browserToken;
  },
  get id() {
    return idOf(this.siteToken);
  },
};

// Only the server verifies a token. This tells a renewed one from another person's.
export function idOf(siteToken) {
  if (!siteToken) return browserToken;
  try {
    const claims = siteToken.split(".")[1].replaceAll("-", "+").replaceAll("_", "/");
    return `signed-in:${JSON.parse(atob(claims)).sub}`;
  } catch {
    return "unreadable";
  }
}
