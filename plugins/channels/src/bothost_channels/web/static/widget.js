// Adds a button to any page that opens the chat in a frame.
// The site gives, changes and drops its user's token in this script's `data-token`.

(async () => {
  const FOLLOWED_MILLISECONDS = 24 * 3600 * 1000;
  const script = document.currentScript;
  const home = new URL(".", script.src);
  const own = (name) => new URL(`webhooks/web/${name}`, home);
  let config, paint;
  try {
    [config, { paint }] = await Promise.all([
      fetch(own("config")).then((response) => response.json()),
      import(own("color.js")),
    ]);
  } catch {
    console.error(`The chat cannot be shown here. Serve the bot with --cors ${location.origin}`);
    return;
  }
  if (!document.body) await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

  const { labels } = config;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const host = make("bothost-chat", { hidden: true });
  const style = make("link", { rel: "stylesheet", href: own("widget.css") });
  const frame = make("iframe", { title: config.title, hidden: true, src: new URL("?widget", home) });
  const launcher = make("button", { ariaLabel: labels.open, ariaExpanded: "false" });
  const fillsScreen = matchMedia("(max-width: 520px), (max-height: 480px)");
  const key = `bothost:${home}`;
  const tab = storage("sessionStorage"); // whether the chat is open
  const browser = storage("localStorage"); // when it last was
  let isReady = false;
  let takesFocus = false;

  function storage(name) {
    try {
      return window[name] ?? {};
    } catch {
      return {}; // it is blocked
    }
  }

  // What the frame keeps here when it is denied storage of its own.
  const lent = (area) => JSON.parse(storage(area)[`${key}:frame`] ?? "{}");

  function keep({ area, key: name, value }) {
    storage(area)[`${key}:frame`] = JSON.stringify({ ...lent(area), [name]: value });
  }

  // Nothing of the chat is loaded, or stored in the browser, until it is first opened.
  function load() {
    if (!frame.isConnected) launcher.before(frame);
  }

  function tellFrame() {
    if (!isReady) return;
    const state = {
      token: script.dataset.token || null,
      isOpen: !frame.hidden,
      takesFocus,
      lent: { localStorage: lent("localStorage"), sessionStorage: lent("sessionStorage") },
    };
    frame.contentWindow.postMessage(state, home.origin);
    takesFocus = false;
  }

  function show(isOpen) {
    load();
    frame.hidden = !isOpen;
    launcher.ariaExpanded = String(isOpen);
    launcher.ariaLabel = isOpen ? labels.close : labels.open;
    launcher.classList.remove("news");
    tellFrame();
    [tab[key], browser[key]] = [isOpen ? "open" : "", Date.now()];
  }

  // A chat that fills the screen has an entry in the history, so that Back closes it.
  const hasEntry = () => Boolean(history.state?.bothostChat);

  function open() {
    takesFocus = true;
    show(true);
    frame.focus();
    if (fillsScreen.matches && !hasEntry()) history.pushState({ ...history.state, bothostChat: true }, "");
  }

  function close() {
    if (frame.hidden) return;
    show(false);
    launcher.focus();
    if (hasEntry()) history.back();
  }

  const onFrameSays = {
    close,
    keep,
    ready() {
      isReady = true;
      tellFrame();
    },
    unread() {
      if (!frame.hidden) return;
      launcher.classList.add("news");
      launcher.ariaLabel = `${labels.open}. ${labels.unread}`;
    },
    refused: () => script.dispatchEvent(new Event("bothost:sign-in", { bubbles: true })),
  };

  addEventListener("message", ({ source, origin, data }) => {
    if (source === frame.contentWindow && origin === home.origin) onFrameSays[data.word]?.(data.item);
  });
  addEventListener("popstate", () => {
    if (fillsScreen.matches && hasEntry() === frame.hidden) show(hasEntry());
  });
  new MutationObserver(tellFrame).observe(script, { attributeFilter: ["data-token"] });
  launcher.onclick = () => (frame.hidden ? open() : close());
  style.onload = () => (host.hidden = false);
  paint(host, config.color);
  host.attachShadow({ mode: "open" }).append(style, launcher);
  document.body.append(host);

  // After a change of page, the chat is as it was left, and a closed one still hears of replies.
  if (fillsScreen.matches ? hasEntry() : tab[key]) show(true);
  else if (Date.now() - browser[key] < FOLLOWED_MILLISECONDS) load();
})();
